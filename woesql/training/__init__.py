"""Fits bins and scorecards by running aggregate queries on a dataset.

The entry points are `bins.fit_bins`, `refit.refit_bins` and `scorecard.fit_scorecard`.
"""
