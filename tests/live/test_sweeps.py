"""A sweep on real kubelets."""

from harness import job, wait_until
from harness.rbac import enrol

SWEEP = {"sweep": "lr"}
DIVERGES = "echo 'Traceback (most recent call last):'; echo 'FloatingPointError: loss is nan at step {}'; exit 1"


def test_watch_takes_in_later_runs_and_only_those_who_may_read_logs_get_the_error(runlens, cluster, namespace):
    runlens = runlens.inside(cluster)
    where = ("-l", "sweep=lr", "-n", namespace.name)
    namespace.apply(job("nan-1", DIVERGES.format(1), labels=SWEEP), job("held", "true", labels=SWEEP, suspend=True))
    watch = runlens.start("watch", *where)
    watch.wait_for("nan-1 failed")
    namespace.apply(job("nan-2", DIVERGES.format(22), labels=SWEEP), job("not-of-it", "exit 1"))
    watch.wait_for("nan-2 failed")
    namespace.kubectl("patch", "job", "held", "-p", '{"spec": {"suspend": false}}')
    sentence = "3 runs match sweep=lr: 2 failed with FloatingPointError; 1 succeeded."
    assert watch.wait(120) == 1 and watch.stdout.splitlines()[-1] == "FAILED    " + sentence
    assert runlens.json("why", *where)["summary"] == sentence

    server = runlens.serve("-n", namespace.name, "--auth", "kubernetes")
    lists = {"apiGroups": ["", "batch"], "resources": ["pods", "jobs"], "verbs": ["get", "list"]}
    logs = {"apiGroups": [""], "resources": ["pods/log"], "verbs": ["get"]}
    reader, lister = (
        enrol(cluster, "reader", namespace.name, [logs, lists]),
        enrol(cluster, "lister", namespace.name, [lists]),
    )
    sweep = {"selector": "sweep=lr", "namespace": namespace.name}
    wait_until(lambda: str(server.json("runs", reader, **sweep)).count("FloatingPointError") == 4, "errors in the rows")
    assert server.json("why", reader, **sweep)["summary"] == sentence
    for route in ("runs", "why", "history"):
        assert "FloatingPointError" not in str(server.json(route, lister, **sweep))
    assert [group["count"] for group in server.json("why", lister, **sweep)["groups"]] == [2, 1]
