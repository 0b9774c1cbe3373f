"""History on real kubelets: failures that are deleted, servers that are killed, and stores that go away."""

import signal
import subprocess
import time
from datetime import datetime

import pytest

from harness import job, wait_until
from harness.kubeconfig import write_kubeconfig
from harness.nomad import Nomad, batch
from harness.past import await_recorded, recorded
from harness.prometheus import values
from harness.stores import PASSWORD, running_postgres

OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
FAILS = f"echo 'password=hunter2hunter2'; sleep 2; echo '{OOM}'; sleep 1; exit 1"


def delete(namespace, *names):
    namespace.kubectl("delete", "job", *names, "--cascade=foreground")


def test_a_failed_job_is_explained_after_its_deletion_and_a_kill(runlens, cluster, namespace):
    runlens = runlens.inside(cluster)
    server = runlens.serve("-n", namespace.name)
    namespace.apply(job("train", FAILS, gpus=2), job("unseen"), job("fleeting", FAILS, ttlSecondsAfterFinished=8))
    recorded(server, "train", cause="gpu_out_of_memory", final=True)
    recorded(server, "unseen", lifecycle="active")
    (pod,) = namespace.get("pods", "-l", "job-name=train")["items"]
    delete(namespace, "train")
    recorded(server, "train", deleted_at=...)
    recorded(server, "fleeting", deleted_at=...)
    server.process.stop(signal.SIGKILL)
    delete(namespace, "unseen")
    # The CLI finds the default file by itself.
    assert "nothing was recording" in runlens.json("why", "unseen", "-n", namespace.name)["summary"]
    time.sleep(1)  # Gaps are in whole seconds.
    server = runlens.serve("-n", namespace.name)

    for why in (server.json("why", run_id="train"), runlens.json("why", "train", "-n", namespace.name)):
        assert (why["cause"], why["culprit"]["name"], why["errors"]) == (
            "gpu_out_of_memory",
            pod["metadata"]["name"],
            [],
        )
        assert OOM in str(why["evidence"]) and pod["spec"]["nodeName"] in str(why["evidence"])
    run = server.json("run", run_id="train")
    assert run["nodes"] == [pod["spec"]["nodeName"]]
    assert [moment["event"] for moment in run["timeline"] if moment["event"] != "failed"] == [
        "created",
        "started",
        "ended",
        "deleted",
    ]
    assert [record["message"] for record in server.json("logs", run_id="train")["records"]] == [OOM, "password=***"]
    assert server.json("why", run_id="fleeting")["cause"] == "gpu_out_of_memory"
    assert recorded(server, "unseen", deleted_at=...)["cause"] == "unknown"
    assert len(server.json("history")["gaps"]) == 1

    ended = pod["status"]["containerStatuses"][0]["state"]["terminated"]
    times = (pod["metadata"]["creationTimestamp"], ended["startedAt"], ended["finishedAt"])
    created, started, finished = (datetime.fromisoformat(time).timestamp() for time in times)
    assert created <= run["pods"][0]["placed_at"] <= started
    hours = 2 * (finished - run["pods"][0]["placed_at"]) / 3600
    total = runlens.json("usage", "--remote", server.url)["total"]
    assert total["gpu_hours"] == total["failed_gpu_hours"] == pytest.approx(hours, abs=1e-6)


def test_two_replicas_agree_and_catch_up_after_postgres_was_down(runlens, cluster, namespace):
    with running_postgres() as postgres:
        store = postgres.new_store()
        one, two = (runlens.inside(cluster).serve("-n", namespace.name, "--history", store.location) for _ in range(2))
        namespace.apply(job("before", FAILS, gpus=1))
        recorded(one, "before", cause="gpu_out_of_memory", final=True)

        postgres.stop()
        namespace.apply(job("during", FAILS, gpus=1))
        for server in (one, two):
            wait_until(lambda: server.json("run", run_id="during")["cause"] == "gpu_out_of_memory", "a live answer")  # noqa: B023
            (error,) = wait_until(lambda: server.json("runs")["errors"], "the outage")  # noqa: B023
            assert "not being recorded" in error and PASSWORD not in error + server.process.stderr
            assert values(server.get("/metrics").text, "runlens_history_up") == [0]
            assert server.get("history").status == 503
        delete(namespace, "before", "during")
        postgres.start()

        for server in (one, two):
            server.process.wait_for("runs are being recorded again")
            assert recorded(server, "during", deleted_at=...)["why"]["cause"] == "gpu_out_of_memory"
            recorded(server, "before", deleted_at=...)
        wait_until(lambda: one.json("history")["runs"] == two.json("history")["runs"], "agreement")
        wait_until(lambda: one.json("history")["gaps"] == one.json("runs")["errors"] == [], "no gap")
        for run in two.json("history")["runs"]:
            events = [moment["event"] for moment in run["timeline"]]
            assert len(events) == len(set(events)) and len(run["pods"]) == 1
        assert store.sql("SELECT count(*), sum(gpus) FROM runlens_spans WHERE gpus > 0") == [["2", "2"]]
        assert one.json("usage")["total"] == two.json("usage")["total"]
        runlens.close()


def test_a_full_disk_shows_and_is_caught_up_on(runlens, control_plane, control_plane_namespace, tmp_path):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", tmp_path], check=True)
    try:
        server = runlens.inside(control_plane).serve("-n", control_plane_namespace.name, "--history", tmp_path / "h.db")
        wait_until(lambda: server.json("history")["recorded_since"], "the first write")
        with pytest.raises(OSError, match="No space"):
            (tmp_path / "filler").write_bytes(bytes(8 << 20))
        control_plane_namespace.apply(job("brief"))
        assert "disk is full" in wait_until(lambda: server.json("summary")["errors"], "the full disk")[0]
        wait_until(lambda: server.json("why", run_id="brief"), "a live answer")
        assert values(server.get("/metrics").text, "runlens_history_failed_writes_total")[0] > 0
        control_plane_namespace.kubectl("delete", "job", "brief")
        (tmp_path / "filler").unlink()
        assert recorded(server, "brief", deleted_at=...)["cause"] == "stopped"
        assert server.json("summary")["errors"] == []
        await_recorded(server)
    finally:
        runlens.close()
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_purged_nomad_job_stays_explained_and_apart_from_the_next(runlens, nomad):
    server = runlens.inside(nomad).serve()
    Nomad(nomad).submit(batch("purged", FAILS))
    recorded(server, "purged", cause="gpu_out_of_memory", final=True)
    nomad.run("nomad", "job", "stop", "-purge", "-detach", "purged")
    assert recorded(server, "purged", deleted_at=...)["nodes"]
    assert OOM in str(server.json("why", run_id="purged")["evidence"])
    assert runlens.inside(nomad)("logs", "purged", "-o", "raw").stdout.splitlines().count(OOM) == 1

    Nomad(nomad).submit(batch("purged", "echo 'ValueError: nan'; exit 1"))
    assert "ValueError" in str(recorded(server, "purged", cause="application_error", why=...)["why"])
    assert [run["cause"] for run in server.json("history", name="purged")["runs"]] == [
        "application_error",
        "gpu_out_of_memory",
    ]
    nomad.run("nomad", "job", "stop", "-purge", "-detach", "purged")


def test_a_purged_dispatch_is_found_by_its_name(runlens, nomad, tmp_path):
    runlens = runlens.inside(nomad).with_env(RUNLENS_HISTORY=tmp_path / "history.db")
    server = runlens.serve()
    Nomad(nomad).submit(batch("parent", FAILS, ParameterizedJob={"Payload": "optional"}))
    name = nomad.run("nomad", "job", "dispatch", "-detach", "parent").split()[4]
    recorded(server, name, cause="gpu_out_of_memory", final=True)
    for purged in (name, "parent"):
        nomad.run("nomad", "job", "stop", "-purge", "-detach", purged)
    recorded(server, name, deleted_at=...)
    assert server.json("why", run_id=name)["cause"] == "gpu_out_of_memory"

    # A cluster that cannot be read may hold a newer run of that name.
    down = write_kubeconfig(tmp_path / "config", {"server": "https://127.0.0.1:1"})
    assert runlens.json("why", name)["errors"] == []
    assert "from history alone" in runlens.with_env(KUBECONFIG=down).json("why", name)["errors"][0]
