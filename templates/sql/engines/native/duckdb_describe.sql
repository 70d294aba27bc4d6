{# The name and the type of each column of `source`, which is the SQL that follows FROM. #}
SELECT column_name, column_type FROM (DESCRIBE SELECT * FROM {{ source }})
