"""Arranges a scorecard, with or without segments, as the columns of a score query."""

from dataclasses import dataclass
from functools import cached_property

from woesql.common import limits
from woesql.common.errors import InputError
from woesql.schema import reasons
from woesql.schema.feature import Feature, create_range_feature
from woesql.schema.model_spec import ModelSpec
from woesql.schema.reasons import Reason
from woesql.schema.scorecard import Bands
from woesql.sql.identifiers import Namespace

MAX_PAIRWISE_REASONS = 40
"""The number of distinct reasons up to which SQL ranks them by comparing each pair."""

_BASELINE_DESCRIPTIONS = frozendict(
    best="the best bin",
    mean="the mean of the training rows",
    cutoff="the mean of the training rows that just passed the cut-off",
    given="the baseline",
)


@dataclass(frozen=True)
class ScoreOptions:
    """The optional columns of a score query."""

    reasons: int = 0
    """The number of reason columns."""
    points: bool = False
    """Whether to return each feature's points."""
    bands: Bands | None = None
    """Score bands to use instead of the scorecard's."""

    def __post_init__(self) -> None:
        if not isinstance(self.reasons, int) or not 0 <= self.reasons <= limits.MAX_REASONS:
            raise InputError(f"reasons must be from 0 to {limits.MAX_REASONS}, not {self.reasons}.")


@dataclass(frozen=True, eq=False)
class Term:
    """One column of points."""

    name: str
    features: list[Feature | None]
    """The feature with this name in each of the model's scorecards, or None for a scorecard that omits it."""
    baselines: list[float]
    """The points from which reasons are measured in each scorecard."""


@dataclass(frozen=True)
class Candidate:
    """A reason that a row can be given. Features with the same reason are ranked as one, so that none is repeated."""

    reason: Reason
    number: int
    """The 1-based index of the reason. Of two equal shortfalls, that with the lower number ranks first."""
    name: str
    """The prefix of the reason's columns."""
    terms: list[Term]


class ScorePlan:
    """The values that the score templates need. Scorecard 0 is the default, and the segments' scorecards follow it."""

    def __init__(self, spec: ModelSpec, options: ScoreOptions, *, is_readable: bool = True) -> None:
        """`is_readable` is False for SQL that is only executed, which can then rank reasons in the fastest way."""
        scorecard = spec.require_scorecard()
        self._spec = spec
        self._is_readable = is_readable
        self.options = options
        self.scale = scorecard.scale
        # Points times this number are integers.
        self.units_per_point = 10**scorecard.scale.decimals
        self.bands = options.bands or scorecard.bands
        self.band_feature = create_range_feature("score", self.bands.cuts) if self.bands else None
        self.segments = spec.segments
        self.scorecard_names = ["all rows", *spec.segment_specs]
        self.base_name = spec.base_points_name
        self.base_points = [scorecard_spec.require_scorecard().base_points for scorecard_spec in spec.all_specs]

        feature_maps = [
            {feature.name: feature for feature in scorecard_spec.features} for scorecard_spec in spec.all_specs
        ]
        self.terms = []
        for name in dict.fromkeys(name for feature_map in feature_maps for name in feature_map):
            features = [feature_map.get(name) for feature_map in feature_maps]
            baselines = [reasons.get_baseline_points(feature, self.scale) if feature else 0 for feature in features]
            self.terms.append(Term(name, features, baselines))

    @property
    def points_names(self) -> list[str]:
        """The prefix of each column of points, whose sum is the score."""
        names = [term.name for term in self.terms]
        return [self.base_name, *names] if self.base_name else names

    @property
    def scorecard_index_by_bin(self) -> list[int]:
        """For each bin of the feature that defines the segments, the index of the scorecard that scores its rows."""
        assert self.segments
        index_by_bin = {segment.position: index for index, segment in enumerate(self.segments.cards, start=1)}
        return [index_by_bin.get(bin_index, 0) for bin_index in range(len(self.segments.router.bins))]

    @cached_property
    def candidates(self) -> list[Candidate]:
        terms_by_reason: dict[Reason, list[Term]] = {reason: [] for reason in reasons.list_reasons(self._spec)}
        for term in self.terms:
            for reason in _find_reasons(term):
                terms_by_reason[reason].append(term)
        namespace = Namespace(term.name for term in self.terms)
        candidates = []
        for number, (reason, terms) in enumerate(terms_by_reason.items(), start=1):
            name = terms[0].name
            if terms[0] in self._terms_with_several_reasons:
                name = namespace.allocate(f"{name}_reason_{number}")
            candidates.append(Candidate(reason, number, name, terms))
        return candidates

    @cached_property
    def reason_numbers_by_term(self) -> dict[Term, list[list[int]]]:
        """For each term whose bins have different reasons, the number of each bin's reason in each scorecard."""
        number_by_reason = {candidate.reason: candidate.number for candidate in self.candidates}
        return {
            term: [
                [number_by_reason[reasons.get_bin_reason(feature, bin)] for bin in feature.bins] if feature else []
                for feature in term.features
            ]
            for term in self.terms
            if term in self._terms_with_several_reasons
        }

    @cached_property
    def _terms_with_several_reasons(self) -> set[Term]:
        return {term for term in self.terms if len(_find_reasons(term)) > 1}

    @cached_property
    def has_reason_codes(self) -> bool:
        return any(candidate.reason.code for candidate in self.candidates)

    @property
    def ranks_by_key(self) -> bool:
        return not self._is_readable or len(self.candidates) > MAX_PAIRWISE_REASONS

    @cached_property
    def units_per_shortfall(self) -> int:
        """Shortfalls times this number are integers."""
        return int(10 ** reasons.get_shortfall_decimals(self._spec))

    @property
    def shortfall_description(self) -> str:
        side = "above" if self.scale.rises_with_risk else "below"
        return f"points {side} {_BASELINE_DESCRIPTIONS[self._spec.require_scorecard().reason_baseline]}"

    @property
    def output_columns(self) -> list[str]:
        """The names of the score query's columns, excluding kept columns."""
        columns = ["score", "probability"] if self.scale.has_odds else ["score"]
        if self.segments is not None:
            columns.append("segment")
        if self.bands is not None:
            columns.append("band")
        ranks = range(1, self.options.reasons + 1)
        columns += [f"reason_{rank}" for rank in ranks]
        columns += [f"reason_code_{rank}" for rank in ranks if self.has_reason_codes]
        if self.options.points:
            columns += [f"{name}_points" for name in self.points_names]
        return columns


def _find_reasons(term: Term) -> set[Reason]:
    return {reasons.get_bin_reason(feature, bin) for feature in term.features if feature for bin in feature.bins}
