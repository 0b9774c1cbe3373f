"""The real Loki in LOKI_BIN, inside a lab."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness.builders import Json
from harness.fake_loki import Entry
from harness.lab import Lab
from harness.waiting import wait_until
from harness.web import request

URL = "http://127.0.0.1:3100"


@contextmanager
def running_loki(lab: Lab, folder: Path) -> Iterator[None]:
    if not (program := os.environ.get("LOKI_BIN", "")):
        pytest.skip("set LOKI_BIN to test against a real Loki")
    schema: Json = {"from": "2024-01-01", "store": "tsdb", "object_store": "filesystem", "schema": "v13"}
    config: dict[str, object] = {
        "server": {"http_listen_address": "127.0.0.1", "grpc_listen_address": "127.0.0.1", "log_level": "warn"},
        "common": {
            "instance_addr": "127.0.0.1",
            "path_prefix": str(folder),
            "replication_factor": 1,
            "ring": {"kvstore": {"store": "inmemory"}},
        },
        "ingester": {"lifecycler": {"min_ready_duration": "0s"}},
        "schema_config": {"configs": [schema | {"index": {"prefix": "index_", "period": "24h"}}]},
        "limits_config": {"discover_log_levels": False, "discover_service_name": []},
        "analytics": {"reporting_enabled": False},
    }
    (folder / "loki.yaml").write_text(json.dumps(config))
    with lab.start(program, f"-config.file={folder}/loki.yaml", "-server.http-listen-port=3100") as process:
        with lab.network():
            wait_until(lambda: request(f"{URL}/ready").status == 200 or process.returncode is not None, "Loki")
        assert process.returncode is None, str(process)
        yield


def push(lab: Lab, tenant: str, entries: list[Entry]) -> None:
    streams: dict[str, Json] = {}
    for entry in entries:
        stream = streams.setdefault(json.dumps(entry.labels), {"stream": entry.labels, "values": []})
        stream["values"].append([str(entry.time), entry.line, entry.metadata])
    headers = {"Content-Type": "application/json", "X-Scope-OrgID": tenant}
    with lab.network():
        reply = request(
            f"{URL}/loki/api/v1/push", "POST", json.dumps({"streams": [*streams.values()]}).encode(), headers
        )
    assert reply.status == 204, reply.text
