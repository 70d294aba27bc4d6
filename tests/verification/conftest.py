import pytest

import woesql


@pytest.fixture(scope="session")
def map_model():
    """A model with the numeric feature `age` and the categorical feature `home`."""
    woe_by_age = {None: 0.1, -9: 0.2, "< 25": 0.75, "[25, 35)": 0, ">= 35": -0.5}
    return woesql.from_map({"age": woe_by_age, "home": {"Own": -0.25, ("Rent", "Lodge"): 0.3}})
