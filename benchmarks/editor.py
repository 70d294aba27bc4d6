"""The response time of the bin editor over HTTP, for a table of 10M rows and a model of 500 features.

Storing that table would take 40 GB. Five columns of 10M rows are stored instead, and a view repeats each of them under
100 names. The model repeats the five fitted features in the same way. The editor treats all 500 as distinct, and
every count that it fetches comes from a scan of the 10M rows.
"""

import http.client
import json
import logging
import statistics
import threading
import time
from collections import defaultdict
from urllib.parse import parse_qs, urlsplit

import duckdb

import woesql
from benchmarks.formatting import format_table
from benchmarks.synthetic_data import TARGET, FrameSpec
from woesql.editor.launch import open_editor

ROW_COUNT = 10_000_000
STORED_FEATURE_COUNT = 5
COPY_COUNT = 100
ROUND_COUNT = 10
HOLDOUT = "id % 5 = 0"
NUMERIC_FEATURE = "n1_0"
CATEGORICAL_FEATURE = "t0_0"


class QueryCounter(logging.Handler):
    def __init__(self):
        super().__init__()
        self.query_count = 0

    def emit(self, record):
        self.query_count += 1


class TimedClient:
    """Sends requests as the page does, and records the seconds and the queries of each."""

    def __init__(self, url, query_counter):
        parts = urlsplit(url)
        self._connection = http.client.HTTPConnection(parts.netloc)
        self._headers = {"Authorization": f"Bearer {parse_qs(parts.query)['token'][0]}"}
        self._query_counter = query_counter
        self.view = None
        self.measurements = defaultdict(list)

    def open_feature(self, label, name):
        self._send_request(label, "GET", f"/api/view?feature={name}")

    def send_action(self, label, **action):
        request = {"revision": self.view["revision"], "feature": self.view["feature"]["name"], "action": action}
        self._send_request(label, "POST", "/api/actions", json.dumps(request))

    def _send_request(self, label, method, path, body=None):
        start_query_count = self._query_counter.query_count
        start_time = time.perf_counter()
        self._connection.request(method, path, body, self._headers)
        self.view = json.load(self._connection.getresponse())
        seconds = time.perf_counter() - start_time
        if "error" in self.view:
            raise RuntimeError(f"{label}: {self.view['error']}")
        self.measurements[label].append((seconds, self._query_counter.query_count - start_query_count))


def create_model_and_view(context, connection):
    frame = context.make_frame(FrameSpec(row_count=ROW_COUNT, feature_count=STORED_FEATURE_COUNT))
    connection.register("frame", frame.assign(id=range(len(frame))))
    connection.execute("CREATE TABLE stored AS FROM frame")
    spec = woesql.fit(woesql.table("stored", connection), TARGET, exclude="id", holdout=HOLDOUT).spec
    copies = [(feature, f"{feature.name}_{index}") for index in range(COPY_COUNT) for feature in spec.features]
    columns = ", ".join(f"{feature.name} AS {name}" for feature, name in copies)
    connection.execute(f"CREATE VIEW applications AS SELECT id, {TARGET}, {columns} FROM stored")
    return woesql.Model(spec.replace(features=[feature.replace(name=name) for feature, name in copies]))


def run_edits(client):
    for name in (NUMERIC_FEATURE, CATEGORICAL_FEATURE):
        client.open_feature("Open a feature for the first time", name)
    for _ in range(ROUND_COUNT):
        client.open_feature("Open it again", NUMERIC_FEATURE)
        grid_cuts = [prebin["cut"] for prebin in client.view["feature"]["prebins"] if prebin["cut"]]
        client.send_action("Move the cuts", type="set_cuts", text=", ".join(grid_cuts[3::6]))
        client.send_action("Merge bins", type="merge", bins=[1, 2])
        client.send_action("Split a bin", type="split", bin=1)
        client.send_action("Change the treatment of missing values", type="set_policy", rule="missing", policy=1)
        client.send_action("Bin with another trend", type="rebin", trend="none")
        client.send_action("Undo or reset", type="undo")
        client.send_action("Undo or reset", type="reset")
        client.open_feature("Open it again", CATEGORICAL_FEATURE)
        client.send_action("Move categories", type="move_categories", prebins=[1, 2], destination="group")
        client.send_action("Undo or reset", type="reset")
    client.open_feature("Open it again", NUMERIC_FEATURE)
    client.send_action("Type a cut between two pre-bin bounds", type="set_cuts", text="12345.6")


def run_section(context):
    model_path = context.work_directory / "editor.json"
    query_counter = QueryCounter()
    sql_logger = logging.getLogger("woesql.sql")
    with duckdb.connect() as connection:
        create_model_and_view(context, connection).save(model_path)
        sql_logger.addHandler(query_counter)
        sql_logger.setLevel(logging.DEBUG)
        start_time = time.perf_counter()
        with open_editor(model_path, woesql.table("applications", connection)) as server:
            client = TimedClient(server.url, query_counter)
            client.measurements["Start the editor"].append(
                (time.perf_counter() - start_time, query_counter.query_count)
            )
            thread = threading.Thread(target=server.process_requests)
            thread.start()
            try:
                run_edits(client)
            finally:
                server.stop_processing()
                thread.join()
                sql_logger.removeHandler(query_counter)
                sql_logger.setLevel(logging.NOTSET)

    rows = []
    for label, measurements in client.measurements.items():
        milliseconds = [seconds * 1000 for seconds, _ in measurements]
        query_count = max(count for _, count in measurements)
        rows.append([label, f"{statistics.median(milliseconds):,.0f}", f"{max(milliseconds):,.0f}", str(query_count)])
    return format_table(["Request", "Median ms", "Slowest ms", "Queries"], rows)
