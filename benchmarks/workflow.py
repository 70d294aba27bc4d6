"""The sequence of operations from fit to report, through the Python API or the command line.

The `build_*_operations` functions return a function for each name in `OPERATIONS`. They must be called in that order,
because later operations use the model or scorecard of earlier ones.
"""

import subprocess
import sys
from functools import partial

import woesql
from benchmarks.synthetic_data import TARGET

BINNING_METHODS = ("optimal", "quantile", "uniform", "tree")
OPERATIONS = (*BINNING_METHODS, "transform", "scorecard", "score", "evaluate", "psi", "verify", "report")
TABLE_HEADER = ("Input", "scan, seconds", *OPERATIONS)
MAX_SCORECARD_FEATURES = 20


def run_cli(*arguments):
    """Run woesql in a subprocess, and raise `RuntimeError` with its output if it fails."""
    result = subprocess.run([sys.executable, "-m", "woesql", *map(str, arguments)], capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(result.stdout + result.stderr)


def select_top_features(model):
    """Return the names of the features with the highest positive IV."""
    return model.summary().query("iv > 0")["feature"].head(MAX_SCORECARD_FEATURES).tolist()


def fit_top_feature_scorecard(model, data):
    return model.scorecard(data, include=select_top_features(model), max_features=MAX_SCORECARD_FEATURES)


def build_api_operations(data, work_directory, destination=None):
    """Return the operations on `data` as API calls. transform and score write to `destination`, if given."""
    models = {}
    output_options = {"into": destination, "replace": True} if destination else {}

    def fit_bins(method):
        # The first model is kept, so that all later operations use one instance.
        models.setdefault(method, woesql.fit(data, TARGET, method=method))

    def fit_scorecard():
        models.setdefault("scorecard", fit_top_feature_scorecard(models["optimal"], data))

    return {
        **{method: partial(fit_bins, method) for method in BINNING_METHODS},
        "transform": lambda: models["optimal"].transform(data, **output_options),
        "scorecard": fit_scorecard,
        "score": lambda: models["scorecard"].score(data, **output_options),
        "evaluate": lambda: models["scorecard"].evaluate(data),
        "psi": lambda: models["scorecard"].psi(data),
        "verify": lambda: models["scorecard"].verify(data),
        "report": lambda: models["scorecard"].report(work_directory / "audit.html", data),
    }


def build_cli_operations(data, work_directory, destination, database_url=None):
    """Return the operations on `data` as commands. transform and score write to `destination`."""
    model_path = work_directory / "optimal.json"
    scorecard_path = work_directory / "card.json"
    output_options = ["-o", destination]
    database_options = []
    if database_url:
        output_options.append("--replace")
        database_options = ["--db", database_url]

    def run_command(*arguments):
        run_cli(*arguments, *database_options)

    def fit_bins(method):
        run_command("fit", data, "--target", TARGET, "--method", method, "-o", work_directory / f"{method}.json")

    def fit_scorecard():
        features = ",".join(select_top_features(woesql.load(model_path)))
        selection_options = ("--include", features, "--max-features", MAX_SCORECARD_FEATURES)
        run_command("scorecard", model_path, data, *selection_options, "-o", scorecard_path)

    return {
        **{method: partial(fit_bins, method) for method in BINNING_METHODS},
        "transform": lambda: run_command("transform", model_path, data, *output_options),
        "scorecard": fit_scorecard,
        "score": lambda: run_command("score", scorecard_path, data, *output_options),
        "evaluate": lambda: run_command("evaluate", scorecard_path, data),
        "psi": lambda: run_command("psi", scorecard_path, data),
        "verify": lambda: run_command("verify", scorecard_path, data),
        "report": lambda: run_command("report", scorecard_path, data, "-o", work_directory / "audit.html"),
    }


def measure_operations(context, label, scan, operations):
    """Return a table row: `label`, the seconds that `scan` takes, and each operation's time as a multiple of that."""
    # Warm up the engine first: a slow baseline would understate every ratio.
    scan()
    scan_seconds = context.measure_seconds(scan, budget_seconds=1)
    row = [label, f"{scan_seconds:.2g}"]
    for name in OPERATIONS:
        seconds = context.measure_seconds(operations[name], budget_seconds=0.8)
        row.append(f"{seconds / scan_seconds:.1f}")
    print(*row, flush=True)
    return row
