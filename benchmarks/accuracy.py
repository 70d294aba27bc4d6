"""Held-out Gini of woesql, optbinning and LightGBM on six public data sets."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

import woesql
from benchmarks.context import get_required_variable
from benchmarks.cross_validation import PUBLIC_DATASETS, cross_validate, predict_from_woe
from benchmarks.formatting import format_table
from benchmarks.optbinning_client import start_optbinning_worker

NOISE_CATEGORY_COUNT = 800
LIGHTGBM_OPTIONS = frozendict(max_depth=4, n_estimators=300, learning_rate=0.05, verbose=-1)


def count_ordinary_bins(model):
    """Return the number of ranges, groups or non-empty rectangles of each feature."""
    return [sum(bin.is_ordinary and bin.rows > 0 for bin in feature.bins) for feature in model.spec.features]


def predict_with_bins(train_features, train_labels, test_features):
    """Predict with woesql's default bins and scikit-learn's regression."""
    model = woesql.fit(train_features.assign(label=train_labels), "label")
    probabilities = predict_from_woe(model.transform(train_features), train_labels, model.transform(test_features))
    return probabilities, count_ordinary_bins(model)


def predict_with_noise_column(train_features, train_labels, test_features):
    """Predict as `predict_with_bins` does, after adding a random text column with many categories."""
    rng = np.random.default_rng(0)

    def add_noise_column(features):
        return features.assign(noise=rng.integers(NOISE_CATEGORY_COUNT, size=len(features)).astype(str))

    probabilities, _ = predict_with_bins(
        add_noise_column(train_features), train_labels, add_noise_column(test_features)
    )
    return probabilities, []


def predict_with_scorecard(train_features, train_labels, test_features, **options):
    """Predict with woesql's bins, feature selection and regression."""
    train_frame = train_features.assign(label=train_labels)
    scorecard = woesql.fit(train_frame, "label").scorecard(train_frame, **options)
    return scorecard.score(test_features)["probability"], count_ordinary_bins(scorecard)


def predict_with_lightgbm(train_features, train_labels, test_features):
    features = pd.concat([train_features, test_features])
    # LightGBM rejects some characters in column names, and needs the same categories in both samples.
    features.columns = [f"column_{index}" for index in range(features.shape[1])]
    features = features.astype(dict.fromkeys(features.select_dtypes(exclude="number"), "category"))
    classifier = LGBMClassifier(**LIGHTGBM_OPTIONS).fit(features.iloc[: len(train_features)], train_labels)
    return classifier.predict_proba(features.iloc[len(train_features) :])[:, 1], []


def measure_row(label, measure_accuracy, dataset_names, fold_count):
    """Return the table row of one configuration: its Gini on each data set, their mean, and its mean bin counts."""
    ginis = []
    bin_counts = []
    for dataset_name in dataset_names:
        gini, dataset_bin_counts = measure_accuracy(dataset_name=dataset_name)
        ginis.append(gini)
        bin_counts.extend(dataset_bin_counts)
    gini_cells = [f"{gini:.4f}" for gini in (*ginis, np.mean(ginis))]
    if not bin_counts:
        return [label, *gini_cells, "", ""]
    model_count = len(dataset_names) * fold_count
    return [label, *gini_cells, f"{np.mean(bin_counts):.1f}", f"{sum(bin_counts) / model_count:.0f}"]


def run_section(context):
    dataset_names = ["german_uci"] if context.is_smoke_test else list(PUBLIC_DATASETS)
    fold_count = 2 if context.is_smoke_test else 5
    validation_options = {
        "data_directory": str(Path(get_required_variable("WOESQL_DATASETS")).resolve()),
        "fold_count": fold_count,
    }
    with start_optbinning_worker() as call_worker:
        measure_woesql = partial(cross_validate, **validation_options)
        measure_optbinning = partial(call_worker, "measure_accuracy", **validation_options)
        configurations = {
            "woesql, defaults": partial(measure_woesql, predict_with_bins),
            "woesql, with a random 800-category column": partial(measure_woesql, predict_with_noise_column),
            "woesql scorecard, default selection": partial(measure_woesql, predict_with_scorecard),
            "woesql scorecard, stepwise": partial(
                measure_woesql, partial(predict_with_scorecard, selection_method="stepwise")
            ),
            "woesql scorecard, interactions=3": partial(
                measure_woesql, partial(predict_with_scorecard, interactions=3)
            ),
            "LightGBM, 300 trees of depth 4": partial(measure_woesql, predict_with_lightgbm),
            "optbinning, defaults": partial(measure_optbinning, metric_missing=0, binning_options={}),
            "optbinning, empirical missing, 30 pre-bins of 1%": partial(
                measure_optbinning,
                metric_missing="empirical",
                binning_options={"max_n_prebins": 30, "min_prebin_size": 0.01},
            ),
        }
        rows = [measure_row(label, measure, dataset_names, fold_count) for label, measure in configurations.items()]
    return format_table(["Configuration", *dataset_names, "mean", "bins per feature", "bins per model"], rows)
