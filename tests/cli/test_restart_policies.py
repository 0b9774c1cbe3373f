"""A container's own restart policy and rules come before its pod's."""

import pytest

from harness.scenes import container, exited, machine, pod_of, running, stage


def rule(operator, *codes):
    return [{"action": "Restart", "exitCodes": {"operator": operator, "values": codes}}]


@pytest.mark.parametrize(
    ("of_pod", "own", "rules", "lifecycle"),
    [
        ("Always", None, None, "placed"),
        ("Always", "Never", None, "failed"),
        ("Never", None, None, "failed"),
        ("Never", "OnFailure", None, "placed"),
        ("Never", "Never", rule("In", 41, 42), "placed"),
        ("Never", "Never", rule("In", 7), "failed"),
        ("Never", "Never", rule("NotIn", 7), "placed"),
    ],
)
def test_an_exit_is_a_failure_only_if_nothing_restarts_it(runlens, tmp_path, of_pod, own, rules, lifecycle):
    run = pod_of("run", "Running", container("main", exited(42)), container("proxy", running()), policy=of_pod)
    run["spec"]["containers"][0] |= {"restartPolicy": own, "restartPolicyRules": rules}
    why = runlens.json("why", "run", "--from", stage(tmp_path, [machine("gpu-1"), run]))
    assert (why["lifecycle"], "is restarting" in why["summary"]) == (lifecycle, lifecycle == "placed")
