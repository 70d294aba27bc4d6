"""Cross-validation on public data sets. The optbinning worker imports this module, so it must run on Python 3.14."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold


@dataclass(frozen=True)
class PublicDataset:
    """How to read one CSV file and derive its binary labels."""

    target: str
    event: object
    read_options: dict = field(default_factory=dict)
    excluded_columns: tuple = ()


PUBLIC_DATASETS = {
    "german_uci": PublicDataset(target="20", event=2, read_options={"header": None}),
    "hmeq": PublicDataset(target="BAD", event=1),
    "heloc": PublicDataset(target="RiskPerformance", event="Bad"),
    "gmsc": PublicDataset(target="SeriousDlqin2yrs", event=1, read_options={"index_col": 0}),
    # A call's duration is known only after its outcome, so it leaks the target.
    "bank": PublicDataset(target="y", event="yes", read_options={"sep": ";"}, excluded_columns=("duration",)),
    "credit_risk": PublicDataset(target="loan_status", event=1),
}


def read_dataset(data_directory, dataset_name):
    """Return the features and the 0/1 labels of the data set `dataset_name`."""
    dataset = PUBLIC_DATASETS[dataset_name]
    frame = pd.read_csv(Path(data_directory) / f"{dataset_name}.csv", **dataset.read_options)
    frame = frame.rename(columns=str).dropna(subset=dataset.target)
    features = frame.drop(columns=[dataset.target, *dataset.excluded_columns])
    labels = (frame[dataset.target] == dataset.event).astype(int)
    return features, labels


def cross_validate(predict, *, data_directory, dataset_name, fold_count):
    """Return the mean held-out Gini of `predict` on a data set, and the bin counts of all folds.

    `predict(train_features, train_labels, test_features)` returns the event probability of each test row and the
    number of ordinary bins of each feature.
    """
    features, labels = read_dataset(data_directory, dataset_name)
    ginis = []
    bin_counts = []
    folds = StratifiedKFold(fold_count, shuffle=True, random_state=0)
    for train_indices, test_indices in folds.split(features, labels):
        probabilities, fold_bin_counts = predict(
            features.iloc[train_indices], labels.iloc[train_indices], features.iloc[test_indices]
        )
        ginis.append(2 * roc_auc_score(labels.iloc[test_indices], probabilities) - 1)
        bin_counts.extend(fold_bin_counts)
    return float(np.mean(ginis)), bin_counts


def predict_from_woe(train_woe, train_labels, test_woe):
    """Fit a logistic regression to `train_woe`, and return the event probability of each row of `test_woe`."""
    regression = LogisticRegression(max_iter=1000).fit(train_woe, train_labels)
    return regression.predict_proba(test_woe)[:, 1]
