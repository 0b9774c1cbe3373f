"""`runlens check` on saved nodes."""

import json
from xml.etree import ElementTree as ET

import pytest

from harness.builders import node
from harness.recordings import record


@pytest.fixture
def check(runlens, tmp_path):
    nodes = [
        node("a", {"pool": "gpu", "result": "passed", "note": "x=y,z", "blank": ""}, gpus=8),
        node("b", {"pool": "gpu", "result": 'fail<"&\x1b[2J'}, gpus=4, conditions={"Ready": "Unknown"}),
        node("c", {"pool": "cpu"}),
    ]
    folder = record(tmp_path / "nodes", nodes)
    return lambda *args, code: runlens("check", "--from", folder, *args, code=code)


@pytest.mark.parametrize(
    ("pair", "code"),
    [
        ("result=pass", 0),
        ("result=^pass$", 1),
        ("result=assed", 1),
        ("result=x|assed", 1),
        ("result=(?i)PASS", 0),
        (r"result=passed\Z", 0),
        ("result=pas{,2}ed", 0),
        ("note=x=y,z", 0),
        ("blank=^$", 0),
        ("absent=.*", 1),
    ],
)
def test_a_regex_matches_as_in_python(check, pair, code):
    check("--filter", "note=.*", "--check", pair, code=code)


@pytest.mark.parametrize(
    ("args", "code", "verdict"),
    [
        ("--filter --check pool=.*", 0, "PASSED  3 of 3 nodes passed."),
        ("--check pool=gpu result=.* --check pool=g --filter pool=gpu", 0, "2 of 2"),
        ("--check result=pass", 1, "FAILED  2 of 3 nodes did not pass: b (result is "),
        ("--check pool=.* --filter pool=tpu", 1, "no node passes the filters, of 3"),
        ("--ready", 1, "b (not ready)"),
        ("--min-gpus 8 --filter pool=gpu", 1, "b (4 of 8 GPUs allocatable)"),
        ("--min-gpus 4 --min-nodes 2 --filter pool=gpu", 0, "2 of 2"),
        ("--min-nodes 4", 1, "only 3 nodes selected"),
        ("--check pool=.* --fail-on pool=cpu", 1, "c (pool=cpu, which is final)"),
    ],
)
def test_the_last_line_is_the_verdict(check, args, code, verdict):
    assert verdict in check(*args.split(), code=code).stdout.splitlines()[-1]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--check", "a=b", "result"], '--check "result": expected LABEL=REGEX'),
        (["--ready", "--filter", "=x"], '--filter "=x": expected LABEL=REGEX'),
        (["--check", "a=(b"], '--check "a=(b": bad regex: missing )'),
        (["--check", "a=(?!fail)"], "RE2, which lacks look-arounds"),
        (["--ready", "--fail-on", r"a=(x)\1"], "RE2, which lacks back-references"),
        (["--min-gpus", "many"], '--min-gpus "many"'),
        (["--ready", "--timeout", "soon"], "--timeout"),
        ([], "nothing to check"),
        (["--check", "a="], '--check "a=": the pattern after the "=" is empty'),
        (["--ready", "--filter", "a="], '--filter "a=": the pattern after the "=" is empty'),
        (["--ready", "--fail-on", "a=b", "c="], '--fail-on "c=": the pattern after the "=" is empty'),
        (["--ready", "--check", ""], "--check is empty"),
        (["--check", "--ready"], "--check is empty"),
        (["--ready", "--filter", ""], "--filter is empty"),
        (["--ready", "--fail-on"], "--fail-on is empty"),
        (["--ready", "--junit", "/dev/null/report.xml"], "write /dev/null/report.xml"),
    ],
)
def test_bad_usage_is_refused_before_any_source_is_opened(runlens, args, message):
    assert message in runlens("check", "--from", "no-such-file", *args, code=2).stderr


def test_each_format_gives_the_actual_value(check, tmp_path):
    table = check("--check", "result=pass", "-o", "wide", "--junit", tmp_path / "out.xml", code=1).stdout
    assert all(part in table for part in ('"fail<"&"', "(missing)", "Ready=Unknown", "pool=cpu"))
    reply = check("--check", "result=pass", "-o", "json", code=1).json()
    assert (reply["passed"], reply["chosen"], reply["passing"]) == (False, 3, 1)
    assert [row["checks"][0]["actual"] for row in reply["nodes"]] == ["passed", 'fail<"&\x1b[2J', None]
    cases = ET.parse(tmp_path / "out.xml").iter("testcase")
    failures = {case.get("name"): case.findtext("failure") for case in cases}
    assert failures == {"a": None, "b": 'result is "fail<"&"', "c": "result is missing"}


def test_junit_is_red_when_no_node_is_chosen(check, tmp_path):
    check("--ready", "--filter", "pool=tpu", "--junit", tmp_path / "out.xml", code=1)
    assert ET.parse(tmp_path / "out.xml").getroot().get("failures") == "1"


def test_a_node_that_cannot_be_decoded_does_not_pass(runlens, tmp_path):
    record(tmp_path, [node("good"), node("odd") | {"status": {"conditions": "Ready"}}])
    assert "could not be read" in runlens("check", "--from", tmp_path, "--ready", code=1).stdout


def test_a_large_cluster_lists_only_its_failing_nodes(runlens, tmp_path):
    record(tmp_path, [node(f"n{i}", {"result": "fail" if i == 7 else "pass"}) for i in range(100)])
    lines = runlens("check", "--from", tmp_path, "--check", "result=pass", code=1).stdout.splitlines()
    assert (len(lines), lines[1].split()[0], lines[2]) == (4, "n7", "Not listed: 99 passing nodes.")


def test_a_node_that_a_file_misspells_is_not_passed_over(runlens):
    nodes = [node("good", {"health": "pass"}), {**node("bad"), "kind": "node"}]
    saved = json.dumps({"kind": "List", "items": nodes})
    assert "check its spelling" in runlens("check", "--from", "-", "--check", "health=pass", stdin=saved, code=1).stderr
