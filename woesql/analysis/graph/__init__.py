"""A typed expression graph whose operations mean the same in every dialect."""
