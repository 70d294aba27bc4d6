"""Writes a scorecard as PMML 4.4, and reads the scorecards that other tools wrote."""
