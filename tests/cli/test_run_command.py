"""`runlens run`, which prints the route of that name."""

import csv
import io

from harness.scenes import exited, failed, job, machine, pod, running, stage


def lines_of(runlens, *args):
    return [" ".join(line.split()) for line in runlens("run", *args).stdout.splitlines()]


def test_it_shows_ranks_nodes_and_the_timeline_with_the_cause_that_why_gives(runlens):
    lines = lines_of(runlens, "long-context-32k", "--demo")
    assert lines[0] == "llm-research/job/long-context-32k failed rank 2 ran out of GPU memory"
    assert "Cause gpu_out_of_memory" in lines and "Nodes gpu-1, gpu-2 and gpu-3" in lines
    assert [line.split()[0] for line in lines if " Failed latest " in line] == ["0", "1", "2", "3"]
    assert [line.split()[2] for line in lines[-4:]] == ["created", "admitted", "started", "ended"]


def test_its_json_is_the_reply_of_the_route(runlens):
    server = runlens.serve("--demo")
    assert runlens.json("run", "dpo-13b", "--remote", server.url) == server.json("run", run_id="dpo-13b")
    assert "Queue training>llm, 1st in line" in lines_of(runlens, "dpo-13b", "--demo")


def test_an_earlier_attempt_is_marked(runlens, tmp_path):
    owner = job("train", spec={"backoffLimit": 3})
    pods = [pod("train-a", exited(1, at=2000), owner=owner), pod("train-b", running(1000), owner=owner)]
    folder = stage(tmp_path, [machine("gpu-1"), owner, *pods])
    table = [line.split() for line in lines_of(runlens, "train", "--from", folder) if line.startswith("- - train-")]
    assert [(cells[2], cells[5]) for cells in table] == [("train-a", "earlier"), ("train-b", "latest")]


def test_of_many_pods_those_with_problems_come_first(runlens, tmp_path):
    folder = stage(tmp_path, [machine("gpu-1"), *failed(*[running()] * 99, exited(3))])
    lines = lines_of(runlens, "run", "--from", folder)
    assert next(line for line in lines if " latest " in line).startswith("99 - run-99 ")
    assert any(line.startswith("These are 32 of 100 pods") for line in lines)
    assert sum(" latest " in line for line in lines_of(runlens, "run", "--from", folder, "-o", "wide")) == 100
    assert len(list(csv.DictReader(io.StringIO(runlens("run", "run", "--from", folder, "-o", "csv").stdout)))) == 100


def test_a_slip_gets_a_suggestion(runlens):
    assert "dpo-13b" in runlens("run", "dpo-31b", "--demo", code=2).stderr
