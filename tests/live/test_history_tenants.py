"""A namespace's past is not that of the next namespace of its name."""

import pytest

from harness import Namespace, job, pod, wait_until
from harness.mcp import HttpAgent
from harness.past import turn_into_version_1
from harness.rbac import LOGS, RUNS, enrol

PLAN = "ValueError: plan of the first tenant"
GROUP = {"kueue.x-k8s.io/pod-group-name": "gang"}


@pytest.mark.parametrize("server_was", ["up", "down", "of version 1"])
def test_a_new_tenant_sees_nothing_of_the_former_one(runlens, cluster, namespace, store, server_was):
    def serve():
        flags = ("--auth", "kubernetes", "--max-caller-rate", "0", "--history", store.location)
        return runlens.inside(cluster).serve(*flags)

    def past(caller, **query):
        return server.json("history", caller, namespace=name, **query)["runs"]

    name = namespace.name
    admin = enrol(cluster, f"admin-{name}", "default", everywhere=[RUNS, LOGS])
    server = serve()
    namespace.apply(job("pricing", f"echo {PLAN}; sleep 1; exit 1", gpus=2))
    namespace.apply(pod("gang-old", f"echo {PLAN}; sleep 1; exit 1", gpus=1, labels=GROUP))
    wait_until(lambda: [PLAN in str(run["why"]) for run in past(admin)] == [True, True], "both failures")
    former = {run["name"]: run for run in past(admin)}
    if server_was != "up":
        server.process.stop()
    if server_was == "of version 1":
        turn_into_version_1(store)
    cluster.kubectl("delete", "namespace", name)
    tenant = enrol(cluster, "new", name, [RUNS, LOGS])
    auditor = enrol(cluster, "auditor", name, [LOGS], everywhere=[RUNS])
    if server_was != "up":
        Namespace(cluster, name).apply(pod("gang-new", gpus=1, labels=GROUP))
        server = serve()
    else:
        assert server.json("history", tenant, namespace=name)["errors"] == [
            f'no recorded run has the namespace "{name}"'
        ]
        Namespace(cluster, name).apply(pod("gang-new", gpus=1, labels=GROUP))
    wait_until(lambda: [run["deleted_at"] is None for run in past(admin)] == [True, False, False], "the new run")

    old = former["pricing"]
    secrets = [PLAN, "pricing", old["uid"], "gang-old", former["gang"]["uid"]]
    replies = [server.get(route, tenant, run_id="gang").text for route in ("run", "why", "logs")]
    for query in ({}, {"namespace": name}, {"search": "g"}, {"lifecycle": "failed"}, {"limit": 1}, {"since": "1h"}):
        reply = server.json("history", tenant, **query)
        assert len(reply["runs"]) == (query != {"lifecycle": "failed"}) and reply["next_cursor"] is None, query
        replies.append(str(reply))
    usage = server.json("usage", tenant, by="run")
    assert usage["total"]["failed_gpu_hours"] == 0 and len(usage["rows"]) <= 1
    replies += [str(usage), str(HttpAgent(server, tenant).call("history"))]
    assert not [secret for secret in secrets if secret in str(replies)]
    for route in ("run", "why", "logs"):
        for typed in ("pricing", old["run_id"], old["uid"], old["pods"][0]["name"], "gang-old"):
            unknown = typed[:-1] + "_"
            hidden, absent = (server.get(route, tenant, run_id=run_id) for run_id in (typed, unknown))
            assert (hidden.status, hidden.text) == (404, absent.text.replace(unknown, typed)), (route, typed)
    hidden, absent = (server.json("history", tenant, name=typed)["errors"] for typed in ("pricing", "absent"))
    assert hidden == absent

    assert PLAN in server.get("logs", admin, run_id=old["uid"]).text
    assert server.json("usage", admin, namespace=name)["total"]["failed_gpu_hours"] > 0
    assert len(past(auditor)) == 3 and PLAN not in str((past(auditor), server.json("why", auditor, run_id=old["uid"])))
    assert server.get("logs", auditor, run_id=old["uid"]).status == 403
    runlens.close()
