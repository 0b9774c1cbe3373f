"""`runlens check` and the drain forecast, against a real API server and a real Nomad."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import job, pod
from harness.builders import node

pytestmark = pytest.mark.xdist_group("check")


@pytest.fixture(scope="module")
def lab(start_lab):
    """Its own, because these tests add nodes and restart the API server."""
    with start_lab(nodes=0) as started:
        yield started


@pytest.fixture
def check(runlens, lab):
    """Starts a check of the node a, which passes, and b, which does not yet."""
    lab.apply(node("a", {"pool": "gpu", "result": "pass"}), node("b", {"pool": "gpu", "result": "running"}))

    def start(*args):
        process = runlens.inside(lab).start("check", "--filter", "pool=gpu", "--check", "result=pass", *args)
        process.wait_for("^Waiting up to .* for 1 of 2 nodes")
        return process

    yield start
    lab.kubectl("delete", "nodes", "--all", "--wait=false")


def label(lab, name, *labels):
    lab.kubectl("label", "node", name, *labels, "--overwrite")


def verdict(process):
    return process.wait(), process.stdout.splitlines()[-1]


def test_passes_only_once_all_pass_at_the_same_moment(lab, check):
    process = check()
    label(lab, "a", "result=rerun")
    label(lab, "b", "result=passed")
    process.wait_for("b: passes")
    assert 'a: result is "rerun"' in process.stdout
    label(lab, "a", "result=pass")
    code, line = verdict(process)
    assert (code, line.split()[0]) == (0, "PASSED")


def test_times_out_and_names_the_node(runlens, lab, check):
    code, line = verdict(check("--timeout", "5s"))
    assert (code, line.startswith("TIMED OUT"), 'b (result is "running")' in line) == (1, True, True)
    runlens.inside(lab)("check", "--check", "result=pass", "--timeout", "0", code=1)
    runlens.inside(lab)("check", "--check", "pool=gpu", "--timeout", "0")
    assert "no node passes" in runlens.inside(lab)("check", "--ready", "--filter", "pool=tpu", code=1).stdout


def test_a_final_result_ends_the_wait(lab, check):
    process = check("--fail-on", "result=fail")
    label(lab, "b", "result=failed")
    code, line = verdict(process)
    assert (code, "result=failed, which is final" in line) == (1, True)


def test_a_vanished_node_fails_unless_it_comes_back(lab, check):
    patient, interrupted = check(), check()
    lab.kubectl("delete", "node", "b")
    for process in (patient, interrupted):
        process.wait_for("b: the node is gone")
    assert interrupted.stop() == 1
    assert "b (the node is gone)" in interrupted.stdout
    lab.apply(node("b", {"result": "pass"}))
    assert patient.wait() == 0


def test_a_node_that_joins_later_is_not_chosen(lab, check):
    process = check()
    lab.apply(node("late", {"pool": "gpu", "result": "fail"}))
    label(lab, "b", "result=pass")
    code, line = verdict(process)
    assert (code, "2 of 2 nodes" in line) == (0, True)


def test_a_node_stays_chosen_when_its_filter_label_changes(lab, check):
    process = check()
    label(lab, "b", "pool=cpu", "result=slow")
    process.wait_for('b: result is "slow"')
    label(lab, "b", "result=pass")
    code, line = verdict(process)
    assert (code, "2 of 2 nodes" in line) == (0, True)


def test_an_outage_is_ridden_out_and_never_passes(runlens, lab, check):
    before, cut_off = check(), check()
    with ThreadPoolExecutor(1) as pool:
        restart = pool.submit(lab.restart_apiserver, 4)
        cut_off.wait_for("trying until the timeout")
        assert cut_off.stop() == 1
        during = runlens.inside(lab).start("check", "--check", "result=pass")
        restart.result()
    assert "the view is stale" in cut_off.stdout
    label(lab, "b", "result=pass")
    assert (before.wait(), during.wait()) == (0, 0), (str(before), str(during))


def test_without_the_right_to_list_nodes_there_is_no_answer(runlens, lab):
    assert "nodes" in runlens.inside(lab)("check", "--ready", "--as", "nobody", code=4).stderr


@pytest.mark.usefixtures("check")
def test_the_drain_forecast_agrees_with_the_eviction_api(runlens, lab):
    ignore = {"rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]}]}
    spec = {"minAvailable": 1, "selector": {"matchExpressions": [{"key": "app", "operator": "Exists"}]}}
    lab.apply(
        job("train", podFailurePolicy=ignore),
        {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "keep"}, "spec": spec},
    )
    member = pod("train-0", labels={"app": "train"}, nodeName="a", tolerations=[{"operator": "Exists"}])
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "train", "controller": True}
    member["metadata"]["ownerReferences"] = [owner | {"uid": lab.get("job", "train")["metadata"]["uid"]}]
    lab.apply(member)
    lab.set_status("pod/train-0", status={"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]})
    server = runlens.inside(lab).serve()
    assert server.json("nodes", name="a")["nodes"][0]["drain"]["blocked"] is True

    for allowed in (0, 1):
        counts = {"currentHealthy": 1 + allowed, "desiredHealthy": 1, "expectedPods": 2, "observedGeneration": 1}
        lab.set_status("pdb/keep", status={"disruptionsAllowed": allowed, **counts})
        [run] = runlens.inside(lab).json("nodes", "a")["nodes"][0]["drain"]["runs"]
        assert (run["outcome"], run["blocked_by"]) == ("move", [] if allowed else ["default/keep"])
        eviction = json.dumps({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "train-0"}})
        script = 'echo "$0" | kubectl create --raw /api/v1/namespaces/default/pods/train-0/eviction -f -'
        with lab.start("sh", "-c", script, eviction) as evicting:
            assert (evicting.wait() == 0) == bool(allowed), str(evicting)


def test_nomad_meta_and_attributes_are_labels(runlens, lab):
    nomad = lab.start_nomad()
    process = runlens.inside(nomad).start("check", "--filter", "attr.kernel.name=linux", "--check", "burnin=pass")
    process.wait_for("^Waiting")
    nomad.run("nomad", "node", "meta", "apply", "burnin=passed")
    assert process.wait() == 0, str(process)
    [row] = runlens.inside(nomad).json("nodes")["nodes"]
    assert (row["system"], row["health_labels"]["meta.burnin"]) == ("nomad", "passed")
