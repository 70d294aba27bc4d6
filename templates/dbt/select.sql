[# A model, data test or SQL fixture. Square brackets delimit woesql's Jinja; braces delimit dbt's. #]
-- [[ notice ]] -- noqa: disable=[[ disabled_rules | join(",") ]]
[% if config %]
{{ config([% for name, value in config.items() %][[ name ]]=[[ value ]][[ ", " if not loop.last else "" ]][% endfor %]) }}
[% endif %]
[[ sql ]]
