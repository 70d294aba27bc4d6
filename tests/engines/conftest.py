import pytest

from tests.support.warehouses import OPENERS


def _build_engine_param(name):
    marks = [pytest.mark.xdist_group(name)]
    if name not in ("duckdb", "sqlite"):
        marks.append(pytest.mark.needs(name))
    return pytest.param(name, marks=marks)


@pytest.fixture(scope="session")
def open_warehouse(tmp_path_factory):
    """A function that returns the warehouse with a given name, which is opened once per session."""
    warehouses = {}

    def get_warehouse(name):
        if name not in warehouses:
            warehouses[name] = OPENERS[name](tmp_path_factory.mktemp(name))
        return warehouses[name]

    yield get_warehouse
    for warehouse in warehouses.values():
        warehouse.close()


@pytest.fixture(scope="session", params=[_build_engine_param(name) for name in OPENERS])
def warehouse(request, open_warehouse):
    return open_warehouse(request.param)
