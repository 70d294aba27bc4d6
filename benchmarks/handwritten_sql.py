"""The plainest SQL with the outputs of a score query, as a developer would write it for one engine.

It compares the stored columns directly, so unlike the generated SQL it handles no NaN, padded text or collation.
"""

_DOUBLE_TYPES = frozendict(postgres="DOUBLE PRECISION", duckdb="DOUBLE", mysql="DOUBLE", spark="DOUBLE")
BARRIERS = frozendict(postgres="OFFSET 0", mysql="LIMIT 18446744073709551615")


def build_handwritten_sql(spec, table, dialect, reason_count, *, has_barriers=False):
    """Return a query for `id`, `score`, `probability` and `reason_count` reasons.

    With `has_barriers`, the engine computes each subquery once, but can no longer push a filter down.
    """
    barrier = BARRIERS[dialect] if has_barriers else ""
    scale = spec.scorecard.scale
    names = [feature.name for feature in spec.features]
    cases = [f"CAST({_build_case(feature)} AS {_DOUBLE_TYPES[dialect]})" for feature in spec.features]
    probability = f"1 / (1 + {scale.base_odds} * POWER(2, (score - {scale.base_score}) / {scale.pdo})) AS probability"
    if not reason_count:
        scores = f"SELECT id, {' + '.join(cases)} AS score FROM {table} {barrier}"
        return f"SELECT id, score, {probability} FROM ({scores}) AS scores"

    points = ", ".join(f"{case} AS {name}" for case, name in zip(cases, names, strict=True))
    losses = ", ".join(f"{feature.baseline_points} - {feature.name} AS {feature.name}" for feature in spec.features)
    ranking, reasons = _RANKING_BUILDERS[dialect](names, reason_count)
    reason_columns = ", ".join(f"{reason} AS reason_{rank}" for rank, reason in enumerate(reasons, start=1))
    return (
        f"WITH points AS (SELECT id, {points} FROM {table} {barrier}), "
        f"losses AS (SELECT id, {' + '.join(names)} AS score, {losses} FROM points {barrier}), "
        f"ranked AS (SELECT id, score, {ranking} FROM losses {barrier}) "
        f"SELECT id, score, {probability}, {reason_columns} FROM ranked"
    )


def _build_case(feature):
    branches = [f"WHEN {feature.name} IS NULL THEN {feature.bins[feature.missing_bin_index].points}"]
    for bin in feature.bins[:-1]:
        if bin.values:
            branches.append(f"WHEN {feature.name} IN ({', '.join(map(repr, bin.values))}) THEN {bin.points}")
        elif bin.below is not None:
            branches.append(f"WHEN {feature.name} < {bin.below} THEN {bin.points}")
    return f"CASE {' '.join(branches)} ELSE {feature.bins[-1].points} END"


def _sort_rows(names, reason_count):
    rows = ", ".join(f"({name}, {index}, '{name}')" for index, name in enumerate(names))
    query = f"SELECT name FROM (VALUES {rows}) AS r(loss, n, name) WHERE loss > 0 ORDER BY loss DESC, n"
    return f"ARRAY({query}) AS reasons", [f"reasons[{rank}]" for rank in range(1, reason_count + 1)]


def _sort_duckdb_list(names, reason_count):
    items = ", ".join(f"{{'gain': -{name}, 'n': {index}, 'name': '{name}'}}" for index, name in enumerate(names))
    reasons = [f"CASE WHEN r[{rank}].gain < 0 THEN r[{rank}].name END" for rank in range(1, reason_count + 1)]
    return f"LIST_SORT([{items}]) AS r", reasons


def _sort_spark_array(names, reason_count):
    items = ", ".join(f"STRUCT(-{name} AS gain, {index} AS n, '{name}' AS name)" for index, name in enumerate(names))
    reasons = [f"CASE WHEN r[{index}].gain < 0 THEN r[{index}].name END" for index in range(reason_count)]
    return f"SORT_ARRAY(ARRAY({items})) AS r", reasons


def _count_larger_losses(names, reason_count):
    ranks = []
    for index, name in enumerate(names):
        comparisons = [f"({other} >= {name})" for other in names[:index]]
        comparisons += [f"({other} > {name})" for other in names[index + 1 :]]
        ranks.append(f"IF({name} > 0, 1 + {' + '.join(comparisons)}, 0) AS {name}")
    branches = " ".join(f"WHEN {name} THEN '{name}'" for name in names)
    return ", ".join(ranks), [f"CASE {rank} {branches} END" for rank in range(1, reason_count + 1)]


_RANKING_BUILDERS = frozendict(
    postgres=_sort_rows, duckdb=_sort_duckdb_list, spark=_sort_spark_array, mysql=_count_larger_losses
)
