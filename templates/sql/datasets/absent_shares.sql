{# For each column that some of the Parquet `files` lack, the share of all rows that are in those files. DuckDB only. #}
WITH file_sizes AS (
  SELECT file_name, num_rows FROM PARQUET_FILE_METADATA([{{ files }}])
),
file_columns AS (
  SELECT DISTINCT file_name, LOWER(name) AS column_name FROM PARQUET_SCHEMA([{{ files }}])
)
SELECT column_name, 1 - SUM(num_rows) / (SELECT SUM(num_rows) FROM file_sizes) AS absent_share
FROM file_columns
INNER JOIN file_sizes USING (file_name)
GROUP BY column_name
HAVING absent_share > 0
