"""The tests that drop candidates before any regression is fitted. Their reasons are stored in model files."""

from collections.abc import Mapping

import numpy as np

from woesql.sql.regression import Term
from woesql.training.covariance import Covariance
from woesql.training.selection import Selection
from woesql.training.stability import PsiMeasurement

_SINGULAR_VIF = 1e6
_MIN_STANDARD_DEVIATION = 1e-6
_MIN_UNEXPLAINED_SHARE = 1e-12


def filter_by_iv(selection: Selection) -> None:
    min_iv = selection.criteria.min_iv
    for feature in selection.list_remaining():
        iv = selection.get_iv(feature)
        if iv < min_iv:
            selection.drop_unless_forced(feature, f"IV {iv:.4f} is below {min_iv:g}")


def filter_by_p_value(selection: Selection) -> None:
    for feature in selection.list_remaining():
        if feature.p_value is not None and feature.p_value > selection.criteria.max_p_value:
            reason = f"IV {selection.get_iv(feature):.4f} is within chance (p = {feature.p_value:.2g})"
            selection.drop_unless_forced(feature, reason)


def filter_by_stability(selection: Selection, max_psi_by_name: Mapping[str, PsiMeasurement]) -> set[str]:
    """Drop each unstable candidate, and return the name of every unstable feature in `max_psi_by_name`."""
    max_psi = selection.criteria.max_psi
    unstable_names = {name for name, measurement in max_psi_by_name.items() if measurement.psi > max_psi}
    for feature in selection.list_remaining():
        if feature.name in unstable_names:
            measurement = max_psi_by_name[feature.name]
            reason = f"it is unstable: PSI {measurement.psi:.3f} in {measurement.sample_name} is above {max_psi:g}"
            selection.drop_unless_forced(feature, reason)
    return unstable_names


def filter_by_collinearity(selection: Selection, covariance: Covariance) -> list[Term]:
    """Drop each term that is constant, or is too correlated with the kept terms before it. Return the kept terms."""
    criteria = selection.criteria
    features = [term.feature for term in covariance.terms]
    deviations = covariance.deviations
    kept_indices: list[int] = []
    # The inverse of the kept features' correlation matrix, whose diagonal holds their variance inflation factors.
    inverse_correlation = np.zeros((0, 0))
    for index, feature in enumerate(features):
        if deviations[index] < _MIN_STANDARD_DEVIATION:
            selection.drop_feature(feature, "its WoE is the same for every row")
            continue

        correlations = covariance.matrix[index, kept_indices] / deviations[index] / deviations[kept_indices]
        max_correlation = float(np.abs(correlations).max(initial=0))
        closest_name = features[kept_indices[int(np.abs(correlations).argmax())]].name if kept_indices else ""
        is_optional = not selection.is_forced(feature)
        if is_optional and max_correlation > criteria.max_correlation:
            reason = f"its WoE has a correlation of {max_correlation:.2f} with {closest_name}, which ranks higher"
            selection.drop_feature(feature, reason)
            continue

        # These are the coefficients of a linear regression of this feature on the kept features.
        loadings = inverse_correlation @ correlations
        feature_vif = 1 / max(1 - correlations @ loadings, _MIN_UNEXPLAINED_SHARE)
        kept_vifs = np.diag(inverse_correlation) + loadings**2 * feature_vif
        max_vif = max(feature_vif, kept_vifs.max(initial=0))
        # A singular design has no unique solution, so even a forced feature cannot be kept.
        if max_vif > _SINGULAR_VIF or (is_optional and max_vif > criteria.max_vif):
            reason = f"it would raise the largest VIF to {max_vif:,.1f}; it is most correlated with {closest_name}"
            selection.drop_feature(feature, reason)
            continue

        # Add a row and a column to the inverse, by the formula for inverting a block matrix.
        update = np.append(-loadings, 1)
        inverse_correlation = np.pad(inverse_correlation, (0, 1)) + np.outer(update, update) * feature_vif
        kept_indices.append(index)
    return [covariance.terms[index] for index in kept_indices]
