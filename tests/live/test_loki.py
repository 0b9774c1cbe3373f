"""The Loki store against the Loki in LOKI_BIN. With RECORD_LOKI=1 its replies replace tests/data/loki/replies.json."""

import json
import os
import random
import time
import urllib.parse
from dataclasses import asdict

import pytest

from harness import DATA, request
from harness.fake_loki import Entry
from harness.loki import URL, push, running_loki
from harness.recordings import NAMESPACE, SECOND, all_pages, record, running_job

START = (int(time.time()) - 600) * SECOND
PODS = ["finetune-bbbbb", "finetune-ccccc"]


@pytest.fixture(scope="module")
def loki(control_plane, tmp_path_factory):
    with running_loki(control_plane, tmp_path_factory.mktemp("loki")):
        yield control_plane


def promtail(moment, pod, line):
    return Entry(moment, line, {"namespace": NAMESPACE, "pod": pod, "container": "main"})


def otlp(moment, pod, line):
    return Entry(moment, line, {"k8s_namespace_name": NAMESPACE, "k8s_container_name": "main"}, {"k8s_pod_name": pod})


@pytest.mark.parametrize("shipper", [promtail, otlp])
def test_each_line_comes_once(runlens, loki, tmp_path, shipper):
    dice, moment, entries = random.Random(1), START, []
    for burst in [1, 3, 40, 7000, 1, 300, *[1, 2] * 200]:
        moment += dice.choice([1, SECOND // 10])
        entries += [
            shipper(moment, dice.choice([*PODS, "finetune-zzzzz"]), f"line {len(entries) + i}") for i in range(burst)
        ]
    awkward = 'say "a\\.b" `c` (É) }'
    entries.append(shipper(moment, PODS[0], awkward))
    others = [shipper(moment, "finetune-1-ddddd", "not mine")]
    client = Entry(moment, "client", {"namespace": "elsewhere", "pod": "driver", "openrl_client": "c1"})
    push(loki, shipper.__name__, [*entries, *others, client])

    runlens = runlens.inside(loki)
    objects = running_job("finetune", PODS, START - 60 * 86400 * SECOND, labels={"openrl.client_log_id": "c1"})
    flags = ["--from", record(tmp_path, objects), "--log-store", f"loki:{URL}"]
    assert "--loki-tenant" in runlens("logs", "finetune", *flags, code=4).stderr
    flags += ["--loki-tenant", shipper.__name__]

    def read(*more):
        output = runlens("logs", "finetune", *flags, "-o", "raw", *more)
        assert output.stderr == ""
        return output.stdout.splitlines()

    want = sorted(entry.line for entry in entries)
    assert sorted(read()) == want
    assert read("--grep", 'SAY "a\\.b" `c` (', "-c", "main") == read("--grep", "É) }") == [awkward]
    assert read("--pod", "client") == ["client"]
    pages = all_pages([runlens.serve(*flags)], lambda: dice.choice([2, 1000, 1000]), run_id="finetune")
    assert sorted(line["message"] for line in pages) == want


def test_the_recorded_replies_still_hold(loki):
    entries = [promtail(START + i // 2, PODS[0], f"line {i}") for i in range(6)]
    entries += [otlp(START + 10 + i, pod, f'A "{pod}"') for i, pod in enumerate(PODS)]
    push(loki, "recording", entries)
    pods, metadata = '{namespace="team", pod=~"finetune-[b-z]{5}"}', '{k8s_namespace_name="team"}'
    questions = [
        {"query": pods},
        {"query": pods, "direction": "forward", "limit": "3"},
        {"query": pods, "limit": "3"},
        {"query": pods, "start": str(START + 1), "end": str(START + 2)},
        {"query": '{namespace="team", pod=~"finetune"}'},
        {"query": metadata + ' | k8s_pod_name=~"finetune-b+"'},
        {"query": metadata + ' | k8s_pod_name!~"finetune-b+" |~ "(?i)a \\""'},
        {"query": '{k8s_pod_name="finetune-bbbbb"}'},
        {"query": pods, "limit": "5001"},
        {"query": pods, "start": str(START - 722 * 3600 * SECOND)},
        {"query": '{namespace=~".*"}'},
        {"query": pods + ' |~ "\\."'},
    ]
    exchanges = []
    for question in questions:
        form = {"start": str(START), "end": str(START + SECOND), **question}
        headers = {"X-Scope-OrgID": "recording", "X-Loki-Response-Encoding-Flags": "categorize-labels"}
        with loki.network():
            reply = request(f"{URL}/loki/api/v1/query_range?{urllib.parse.urlencode(form)}", headers=headers)
        body = reply.json() if reply.status == 200 else reply.text
        if reply.status == 200:
            del body["data"]["stats"]
        exchanges.append({"form": form, "headers": headers, "status": reply.status, "reply": body})
    path = DATA / "loki/replies.json"
    if os.environ.get("RECORD_LOKI"):
        path.write_text(json.dumps({"entries": [*map(asdict, entries)], "exchanges": exchanges}, indent=1) + "\n")

    def lines(exchange):
        streams = exchange["reply"]["data"]["result"] if exchange["status"] == 200 else []
        return exchange["status"], sorted(value[1] for stream in streams for value in stream["values"])

    assert [*map(lines, exchanges)] == [*map(lines, json.loads(path.read_text())["exchanges"])]
