{# Gives `table` the columns and rows of `staging_table`. Unlike DELETE, TRUNCATE never cascades to other tables. #}
TRUNCATE {{ table | sql }};
{% for name in dropped %}
ALTER TABLE {{ table | sql }} DROP COLUMN {{ name }};
{% endfor %}
{% for name, type in retyped.items() %}
ALTER TABLE {{ table | sql }} ALTER COLUMN {{ name }} TYPE {{ type }} USING NULL;
{% endfor %}
{% for name, type in added.items() %}
ALTER TABLE {{ table | sql }} ADD COLUMN {{ name }} {{ type }};
{% endfor %}
INSERT INTO {{ table | sql }} ({% for name in columns %}{{ name }}{% if not loop.last %}, {% endif %}{% endfor %})
SELECT * FROM {{ staging_table | sql }}
