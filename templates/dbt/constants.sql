[# The test that detects an edited constant. woesql/dbt/checksums.py computes the same checksums. #]
{% set checksums = {
[% for line in checksum_lines %]
    [[ line ]]
[% endfor %]
} %}
{% set seed, texts = ref('[[ seed_name ]]'), {} %}
{% if execute %}
    {% do texts.update({'macros': [[ macro_names ]] | map(attribute='macro.macro_sql') | join}) %}
    {% for node in graph.nodes.values() if node.package_name == model.package_name %}
        {% do texts.update({modules.re.split('[^\\w.]', node.path)[-1]: node.raw_code | replace(', v=[[ version ]])', ')')}) %}
    {% endfor %}
    {% if load_relation(seed) %}
        {% set rows = [] %}
        {% for row in run_query('select * from ' ~ seed) %}
            {% do rows.append([]) %}
            {% for cell in row if cell is not none %}
                {% do rows[-1].extend(modules.re.findall('[0-9]+', cell) if cell is string else ['%.10g' % cell]) %}
            {% endfor %}
        {% endfor %}
        {% do texts.update({'seed': rows | map('join', ' ') | sort | join(' ')}) %}
    {% endif %}
{% endif %}
select 'nothing' as edited from {{ seed }}
where 1 = 0
{% for name, checksum in checksums.items() if name in texts and not local_md5(modules.re.findall([[ constant_pattern ]], texts[name]) | join(' ')).startswith(checksum) %}
    union all
    select distinct '{{ name }}' as edited from {{ seed }}
{% endfor %}
