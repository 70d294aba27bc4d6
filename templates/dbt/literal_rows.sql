[# The end of the macro select_bins: a SELECT of `rows`, whose columns are `names`. #]
[% if dialect.has_values_clause %]
select * from (values
{%- for row in rows %}
    ({{ row | join(', ') }}){{ ',' if not loop.last }}
{%- endfor %}
) as literal_rows({{ names | join(', ') }})
[% else %]
{%- for row in rows %}
{{ 'union all ' if not loop.first }}select {{ zip(row, names) | map('join', ' as ') | join(', ') }}[[ " from dual" if dialect.requires_from_clause else "" ]]
{%- endfor %}
[% endif %]
