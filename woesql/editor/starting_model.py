"""The model that the editor opened, with its data and the candidates that its scorecard dropped."""

from collections.abc import Sequence

from woesql.binning.editing import EditableFeature
from woesql.common.errors import InputError, logger
from woesql.common.text import suggest_choice
from woesql.editor.counts import CountCache
from woesql.editor.log_capture import suppress_logged_warnings
from woesql.metrics.woe import get_convention
from woesql.model.factory import fit
from woesql.readers.locations import Data
from woesql.schema.model_spec import ModelSpec
from woesql.schema.rules import FitRules
from woesql.training.editing import Samples, check_editable, open_samples

MAX_PRELOADED_VALUES = 100_000_000
"""Features are counted at startup until rows * features reaches this. Any other is counted when it is first opened."""


class StartingModel:
    def __init__(self, spec: ModelSpec, data: Data, holdout: Data) -> None:
        """Check that `data` holds the training rows of `spec`, and count its strongest features."""
        check_editable(spec)
        if spec.target is None or not spec.has_counts:
            raise InputError("This model has no training counts to edit. Add them with woesql refit MODEL DATA.")
        if holdout is None and not spec.holdout and spec.features[0].holdout_iv is not None:
            logger.warning("The hold-out was a second data set. To measure edits on it, name it with --holdout.")
        self.spec = spec
        self.bins_spec = spec.drop_points()
        self.data = data
        self.holdout = holdout
        self.convention = get_convention(spec)
        self.counts = CountCache(self.bins_spec, data, holdout)
        self.features = {feature.name: EditableFeature.from_spec(spec, feature) for feature in self.bins_spec.features}
        """The features that have bins so far, without points."""

        with open_samples(spec, None, data, holdout) as samples:
            ivs = self._list_dropped_candidates(samples)
            ivs |= {feature.name: self.convention.compute_iv(feature) for feature in spec.features}
            self.iv_by_name = dict(sorted(ivs.items(), key=lambda item: -item[1]))
            """Every feature and candidate, by descending IV."""
            preloaded_count = max(MAX_PRELOADED_VALUES // max(spec.features[0].totals.rows, 1), 1)
            preloaded_names = list(self.iv_by_name)[:preloaded_count]
            self._fit_candidates([name for name in preloaded_names if name not in self.features])
            self.counts.preload_counts([self.features[name] for name in preloaded_names], samples)
            self.is_preloaded = len(preloaded_names) == len(self.iv_by_name)
            self.data_name = samples.name
            self.dialect_name = samples.training.engine.dialect.name

    def get_feature(self, name: str) -> EditableFeature:
        if name not in self.iv_by_name:
            raise InputError(f"The model has no feature {name!r}. {suggest_choice(name, self.iv_by_name)}")
        if name not in self.features:
            self._fit_candidates([name])
        return self.features[name]

    def _list_dropped_candidates(self, samples: Samples) -> dict[str, float]:
        """Return the IV of each candidate whose bins the scorecard omits, but its rules and the data can restore."""
        if self.spec.scorecard is None or self.spec.origin:
            return {}
        ivs = {}
        for result in self.spec.scorecard.selection:
            rules = self.spec.rules.get_feature_rules(result.feature)
            if not result.kept and (rules.expression or rules.columns or samples.training.columns.has(result.feature)):
                ivs[result.feature] = result.iv or 0
        return ivs

    def _fit_candidates(self, names: Sequence[str]) -> None:
        if not names:
            return
        target = self.spec.require_target()
        rules = self.spec.rules.replace(
            fit=FitRules(
                weight=target.weight, target_type=target.type, trials=target.trials, holdout=self.spec.holdout
            ),
            defaults=self.spec.rules.defaults.replace(weights_are=target.weights_are),
        )
        event = target.event[0] if target.has_classes else None
        with suppress_logged_warnings():
            model = fit(self.data, target.column, event, features=names, rules=rules, holdout=self.holdout)
        for name in names:
            feature = model.spec.get_feature(name).replace(name=name)
            self.features[name] = EditableFeature.from_spec(self.spec, feature)
