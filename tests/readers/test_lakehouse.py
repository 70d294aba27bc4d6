import pandas as pd
import pytest

import woesql

MODEL = woesql.from_map({"x": {"< 1": 1, ">= 1": 2}})


@pytest.fixture
def table_directory(tmp_path):
    """A Hive-partitioned directory with one Parquet file."""
    directory = tmp_path / "lake" / "loans"
    partition = directory / "data" / "year=2025"
    partition.mkdir(parents=True)
    pd.DataFrame({"x": [0, 1]}).to_parquet(partition / "part-0.parquet")
    return directory


@pytest.mark.parametrize("relative_path", [".", "..", "data/year=2025", "**/*.parquet", "data/*/part-*.parquet"])
@pytest.mark.parametrize(
    ("metadata_path", "format_name"),
    [
        ("_delta_log/00000000000000000000.json", "Delta Lake"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("metadata/v1.metadata.json", "Iceberg"),
        ("metadata/00001-6f2c.gz.metadata.json", "Iceberg"),
    ],
)
def test_lakehouse_table_is_rejected(table_directory, metadata_path, format_name, relative_path):
    metadata_file = table_directory / metadata_path
    metadata_file.parent.mkdir()
    metadata_file.write_text("{}")
    with pytest.raises(woesql.InputError, match=f"{format_name} table .*superseded rows"):
        MODEL.transform(table_directory / relative_path)


def test_hive_partitioned_directory_is_read(table_directory):
    (table_directory / "metadata").mkdir()
    (table_directory / "_SUCCESS").touch()
    assert MODEL.transform(table_directory, keep="year").to_numpy().tolist() == [[2025, 1], [2025, 2]]
