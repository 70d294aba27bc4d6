"""Fit bins to the synthetic loans, print the feature ranking and the SQL, and verify that SQL."""

from pathlib import Path

import woesql

EXAMPLES_DIRECTORY = Path(__file__).parent
LOANS_PATH = EXAMPLES_DIRECTORY / "loans.csv"
RULES_PATH = EXAMPLES_DIRECTORY / "rules.toml"

model = woesql.fit(LOANS_PATH, target="status", event="bad", rules=RULES_PATH, exclude="postcode")
print(model, end="\n\n")
print(model.to_sql("risk.applications", dialect="postgres", keep=["id"]))
print(model.verify(LOANS_PATH))
