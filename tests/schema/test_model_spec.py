import copy
import pickle

import pydantic
import pytest

import woesql
from tests.support import FIXTURES


@pytest.mark.parametrize("name", ["bins", "imported", "map", "scorecard", "segmented"])
def test_equal_models_have_equal_hashes(name):
    path = FIXTURES / "format_1" / f"{name}.json"
    model = woesql.load(path)
    copies = [woesql.load(path), copy.deepcopy(model), pickle.loads(pickle.dumps(model))]
    assert {model, *copies} == {model}


def test_models_with_different_counts_are_distinct_keys(model, loans):
    assert len({model, model.refit(loans.head(3000))}) == 2


def test_model_cannot_be_mutated(model):
    original_hash = model.hash
    spec = model.spec
    for mapping in (spec.skipped, spec.rules.features, spec.get_feature("housing").bin_index_by_value):
        with pytest.raises(TypeError):
            mapping["new"] = "value"
    with pytest.raises(pydantic.ValidationError, match="frozen"):
        spec.features[0].bins[0].woe = 1
    model.skipped.clear()
    spec.all_features.clear()
    assert model.skipped
    assert spec.all_features
    assert model.hash == original_hash
