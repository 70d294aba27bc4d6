#!/usr/bin/env bash
# Rewrites every generated file in this directory. The tests fail when one is stale.
set -euo pipefail
cd "$(dirname "$0")"

python make_loans.py
woesql fit loans.csv --target status --event bad --rules rules.toml --exclude postcode -o card.json
woesql sql card.json --table risk.applications --dialect postgres --keep id > woe.sql
woesql scorecard card.json loans.csv --holdout "applied >= '2025-07-01'" -o card.json
woesql sql card.json --table risk.applications --dialect postgres --keep id --query score --reasons 2 > score.sql
woesql dbt card.json --ref stg_loans --keep id -o dbt
woesql report card.json loans.csv --dialect postgres --table risk.applications -o audit.html
