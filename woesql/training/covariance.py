"""The covariances between the columns of a regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from woesql.binning.histogram import FloatArray
from woesql.sql.regression import Predictor, Term
from woesql.training.design import Design

_MIN_VARIANCE = 1e-300


@dataclass(frozen=True)
class Covariance:
    terms: Sequence[Term]
    matrix: FloatArray

    @property
    def deviations(self) -> FloatArray:
        return np.sqrt(np.maximum(np.diag(self.matrix), _MIN_VARIANCE))

    def select_terms(self, terms: Sequence[Term]) -> Self:
        indices = np.array([self.terms.index(term) for term in terms], dtype=int)
        return type(self)(terms, self.matrix[np.ix_(indices, indices)])

    def compute_vifs(self) -> dict[Term, float]:
        """Return the variance inflation factor of each term."""
        correlations = self.matrix / np.outer(self.deviations, self.deviations)
        vifs = np.maximum(np.diag(np.linalg.pinv(correlations, hermitian=True)), 1)
        return dict(zip(self.terms, vifs.tolist(), strict=True))


def compute_covariance(design: Design, terms: Sequence[Term]) -> Covariance:
    """Return the weighted covariances of `terms`, from one scan."""
    # With log-odds of 0, each row's variance is a constant times its weight.
    [products] = design.sum_products(Predictor(0), terms, matrices=["variance"]).matrices
    means = products[0, 1:] / products[0, 0]
    return Covariance(terms, products[1:, 1:] / products[0, 0] - np.outer(means, means))
