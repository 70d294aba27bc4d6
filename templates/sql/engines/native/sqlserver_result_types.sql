EXEC sp_describe_first_result_set N{{ query | literal }}
