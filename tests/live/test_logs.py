"""`runlens logs` on real kubelets."""

import json
import select
import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

import pytest

from harness import container, job, pod, serving, wait_until
from harness.builders import FILL_LOG
from harness.fake_google import FakeGoogle, gke_entry
from harness.fake_loki import Entry, FakeLoki
from harness.rbac import LOGS, RUNS, enrol
from harness.recordings import SECOND, all_pages, records

# Fails the first time, since the volume outlives a restart.
TWO_LIVES = """
life=$(cat /state/life 2>/dev/null || echo 1); echo 2 > /state/life
for i in $(seq 40); do echo "pod $JOB_COMPLETION_INDEX life $life line $i"; sleep 0.1; done
exit $((2 - life))
"""


def await_job(namespace, name):
    namespace.kubectl("wait", f"job/{name}", "--for=condition=Complete", "--timeout=170s")


@contextmanager
def unreliable(lab, port, cutting):
    """Yields a port that leads to `port` in the lab. Once `cutting` is set, a connection lasts a second and a half."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            deadline = time.monotonic() + 1.5
            with socket.create_connection(("127.0.0.1", port)) as far, suppress(OSError):
                other = {far: self.request, self.request: far}
                while time.monotonic() < deadline or not cutting.is_set():
                    for ready in select.select(list(other), [], [], 0.05)[0]:
                        if not (data := ready.recv(65536)):
                            return
                        other[ready].sendall(data)

    with lab.network():
        server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay)
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
    with server:
        yield server.server_address[1]
        server.shutdown()


def test_a_job_is_merged_paged_and_saved(runlens, cluster, namespace, tmp_path):
    # Each container rests before it exits, or a busy containerd may drop its last lines.
    script = """
    seq 1500 | sed "s/^/out $JOB_COMPLETION_INDEX /" & seq 1500 | sed "s/^/err $JOB_COMPLETION_INDEX /" >&2; wait
    echo HF_TOKEN=abcdefgh12345678; printf '\\r1%%\\r2%%\\n'; sleep 3
    """
    setup = {"initContainers": [container("echo ready; head -c 300000 /dev/zero | tr '\\0' x; sleep 2", name="setup")]}
    namespace.apply(job("train", script, pods=3, template=setup), job("train-1", "echo not mine"))
    await_job(namespace, "train")
    runlens = runlens.inside(cluster)
    lines = records(runlens("logs", "train", "-n", namespace.name, "-o", "json"))
    for rank in range(3):
        texts = [line["message"] for line in lines if line["rank"] == rank]
        assert [text for text in texts if text.startswith("out")] == [f"out {rank} {i}" for i in range(1, 1501)]
        assert (len(texts), texts[0], texts[1]) == (3004, "ready", "x" * 16384)
    assert (len(lines), sum(line["message"] == "2%" for line in lines)) == (3 * 3004, 3)
    assert {line["node"] for line in lines} <= {"gpu-1", "gpu-2"}

    server = runlens.serve("-n", namespace.name)
    paged = all_pages([server], lambda: 700, run_id="train")
    assert sorted(line["id"] for line in paged) == sorted(line["id"] for line in lines)
    assert records(runlens("logs", "train", "-n", namespace.name, "-o", "json", "--tail", "9")) == paged[8::-1]

    runlens("snapshot", tmp_path / "all", "-n", namespace.name)
    saved = records(runlens("logs", "train", "--from", tmp_path / "all", "-o", "json"))
    assert saved == [{**line, "message": line["message"].replace("abcdefgh12345678", "***")} for line in lines]
    runlens("snapshot", tmp_path / "bare", "-n", namespace.name, "--no-logs")
    assert not (tmp_path / "bare/logs").exists()


def test_a_time_within_a_long_line_leaves_that_line_out(runlens, cluster, namespace):
    """A progress bar is such a line. The kubelet sends what is left of it without a timestamp."""
    bar = "head -c 40000 /dev/zero | tr '\\0' {0}; sleep 6; head -c 40000 /dev/zero | tr '\\0' {0}".format
    scripts = {
        "open": f"{bar('x')}; sleep 1",
        "closed": f"{bar('x')}; echo; echo after; sleep 1",
        "open-digits": f"{bar('7')}; sleep 1",
        "closed-digits": f"{bar('7')}; echo; echo after; sleep 1",
    }
    namespace.apply(*(job(name, script) for name, script in scripts.items()))
    server = runlens.inside(cluster).serve("-n", namespace.name)
    for name in scripts:
        await_job(namespace, name)
        wait_until(lambda name=name: server.json("run", run_id=name)["final"], "its end")
        *later, long_line = all_pages([server], lambda: 1, run_id=name)
        assert [line["message"] for line in later] == ["after"] * name.startswith("closed")
        since = (datetime.fromisoformat(long_line["timestamp"]) + timedelta(seconds=1.5)).isoformat()
        assert all_pages([server], lambda: 1, run_id=name, since=since) == later
        for flags in ([], ["--follow"]):
            output = runlens.inside(cluster)("logs", name, "-n", namespace.name, "-o", "json", "--since", since, *flags)
            assert records(output) == later
            assert output.stderr.strip() in ("", "runlens: no line matches")


def test_a_log_that_the_kubelet_cannot_open_is_not_an_empty_one(runlens, cluster, namespace):
    namespace.apply(job("train", "echo first"))
    await_job(namespace, "train")
    cluster.control("enter", "sh", "-c", f"rm /var/log/pods-*/{namespace.name}_train-*/main/0.log")
    for flags in ([], ["--since", "1h"]):
        output = runlens.inside(cluster)("logs", "train", "-n", namespace.name, *flags, code=None)
        assert (output.returncode != 0, output.stdout) == (True, "")
        assert "the kubelet says: failed to" in output.stderr


def test_a_restart_shows_both_runs_once(runlens, cluster, namespace):
    namespace.apply(pod("crash", "echo run $(cat /proc/sys/kernel/random/uuid); exit 1", restartPolicy="Always"))

    def both_runs():
        flags = ["logs", "crash", "-n", namespace.name, "-o", "raw"]
        runs, previous = (
            runlens.inside(cluster)(*flags, *more, code=None).stdout.split("\n")[:-1] for more in ([], ["-p"])
        )
        assert previous
        return runs if previous[0] in runs else None

    runs = wait_until(both_runs, "a restart")
    assert len(set(runs)) == len(runs) <= 2


def test_following_loses_and_repeats_nothing(runlens, cluster, namespace, tmp_path):
    main = container(TWO_LIVES, volumeMounts=[{"name": "state", "mountPath": "/state"}])
    template = {"containers": [main], "volumes": [{"name": "state", "emptyDir": {}}], "restartPolicy": "OnFailure"}
    namespace.apply(job("train", pods=2, parallelism=1, backoffLimit=6, template=template, suspend=True))
    runlens = runlens.inside(cluster)
    server = runlens.serve("-n", namespace.name)
    follow = ["logs", "train", "-n", namespace.name, "-f", "-o", "raw"]
    wait_until(lambda: server.get("run", run_id="train").status == 200, "the Job")
    cutting = threading.Event()
    with (
        unreliable(cluster, 6443, cutting) as api_port,
        unreliable(cluster, int(server.url.rpartition(":")[2]), cutting) as server_port,
    ):
        config = json.loads(cluster.kubectl("config", "view", "--flatten", "-o", "json"))
        config["clusters"][0]["cluster"]["server"] = f"https://127.0.0.1:{api_port}"
        (tmp_path / "kubeconfig").write_text(json.dumps(config))
        followers = [
            runlens.start(*follow),
            runlens.start(*follow, "--kubeconfig", tmp_path / "kubeconfig"),
            runlens.start(*follow, "--remote", f"http://127.0.0.1:{server_port}"),
        ]
        for follower in followers:
            follower.wait_for("has no pods yet")
        cutting.set()
        namespace.kubectl("patch", "job/train", "-p", '{"spec":{"suspend":false}}')
        want = [f"pod {rank} life {life} line {i}" for rank in (0, 1) for life in (1, 2) for i in range(1, 41)]
        for follower in followers:
            assert (follower.wait(240), follower.stdout.splitlines()) == (0, want), str(follower)


def test_forbidden_and_deleted_logs_say_what_to_do(runlens, cluster, namespace):
    namespace.apply(job("train", "echo done"))
    namespace.kubectl("create", "role", "viewer", "--verb=list", "--resource=pods,jobs")
    namespace.kubectl("create", "rolebinding", "viewer", "--role=viewer", "--user=viewer")
    await_job(namespace, "train")
    runlens = runlens.inside(cluster)
    assert "`get` on pods/log" in runlens("logs", "train", "-n", namespace.name, "--as", "viewer", code=4).stderr
    namespace.kubectl("delete", "pods", "--all")
    assert "--log-store" in runlens("logs", "train", "-n", namespace.name, code=4).stderr


def test_a_rotated_log_says_that_earlier_lines_are_gone(runlens, cluster, namespace):
    # The kubelet looks at the sizes of logs every 10 seconds.
    rotated = f"{FILL_LOG}; until [ -e /tmp/go ]; do sleep 0.2; done; echo after; sleep 1"
    namespace.apply(job("rotated", rotated), job("late", "sleep 12; echo after; sleep 1"))
    runlens = runlens.inside(cluster)
    server = runlens.serve("-n", namespace.name)
    gone = "are gone: the kubelet has rotated its log"
    wait_until(lambda: gone in server.get("logs", run_id="rotated").text, "the rotation", interval=1)
    wait_until(lambda: server.json("run", run_id="late")["final"], "a silence of 12 seconds", interval=1)
    namespace.kubectl("exec", "job/rotated", "--", "touch", "/tmp/go")
    await_job(namespace, "rotated")

    def read(run, *flags):
        output = runlens("logs", run, "-n", namespace.name, "-o", "raw", *flags)
        assert output.stdout == "after\n"
        return output.stderr

    for flags in ([], ["--tail", "5"], ["-f"], ["--remote", server.url]):
        assert gone in read("rotated", *flags)
    page = server.json("logs", run_id="rotated")
    assert [(gap["before"], gap["certain"]) for gap in page["gaps"]] == [(page["records"][0]["timestamp"], True)]
    assert read("rotated", "--since", page["records"][0]["timestamp"]) == read("late") == ""
    assert "gaps" not in server.json("logs", run_id="late")

    # Without the right to list a node's files, only the silence before the first line tells.
    namespace.kubectl("create", "role", "reader", "--verb=get,list,watch", "--resource=pods,pods/log,jobs")
    namespace.kubectl("create", "rolebinding", "reader", "--role=reader", "--user=reader")
    (gap,) = runlens.serve("-n", namespace.name, "--as", "reader").json("logs", run_id="late")["gaps"]
    assert (gap["certain"], "may be gone" in gap["message"]) == (False, True)


def test_following_a_sweep_takes_in_later_runs_and_keeps_to_the_callers_rights(runlens, cluster, namespace):
    sweep = {"sweep": namespace.name}
    waits = "echo one; until [ -e /tmp/go ]; do sleep 0.2; done; echo three; sleep 1"
    runlens = runlens.inside(cluster)
    follower = runlens.start("logs", "-l", f"sweep={namespace.name}", "-n", namespace.name, "-f", "-o", "json")
    follower.wait_for("no run matches")
    namespace.apply(job("first", waits, labels=sweep), job("stranger", "echo not mine"))
    follower.wait_for('"one"')
    namespace.apply(job("second", "echo two; sleep 1", labels=sweep))
    follower.wait_for('"two"')
    namespace.kubectl("exec", "job/first", "--", "touch", "/tmp/go")
    assert follower.wait(60) == 0
    told = [(line["run_id"].split("/")[-1], line["message"]) for line in records(follower)]
    assert told == [("first", "one"), ("second", "two"), ("first", "three")]

    server = runlens.serve("--auth", "kubernetes")
    reader = enrol(cluster, "reader", namespace.name, at_home=[RUNS, LOGS])
    lister = enrol(cluster, "lister", namespace.name, at_home=[RUNS])
    stranger = enrol(cluster, "stranger", f"{namespace.name}-other", at_home=[RUNS, LOGS])
    selector = f"sweep={namespace.name}"
    assert len(server.json("logs", reader, selector=selector)["records"]) == 3
    assert server.get("logs", lister, selector=selector).status == 403
    page = server.json("logs", stranger, selector=selector)
    assert (page["records"], "first" in json.dumps(page)) == ([], False)


@pytest.mark.parametrize("kind", ["loki", "cloud-logging"])
def test_following_an_outside_store_takes_late_lines(runlens, control_plane, control_plane_namespace, tmp_path, kind):
    space = control_plane_namespace
    space.apply(job("train"))
    fake = FakeLoki() if kind == "loki" else FakeGoogle(tmp_path)
    start = time.time_ns()

    def add(offset, text):
        labels = {"namespace": space.name, "pod": "train-0-x2b9k"}
        entry = (
            Entry(start + offset, text, labels) if kind == "loki" else gke_entry(start + offset, *labels.values(), text)
        )
        fake.entries.append(entry)

    with control_plane.network(), serving(fake.handler()) as url:
        store = ["--log-store", f"loki:{url}" if kind == "loki" else kind, "--cloud-logging-endpoint", url]
        add(1, "first")
        follower = runlens.inside(control_plane).start(
            "logs",
            "train",
            "-n",
            space.name,
            "-f",
            "-o",
            "raw",
            *store,
            env={"GCE_METADATA_HOST": url[len("http://") :]},
        )
        follower.wait_for("first")
        add(0, "late")
        add(1, "tied")
        follower.wait_for("tied")
        add(SECOND // 10, "last")
        space.kubectl("delete", "job/train")
        assert (follower.wait(), follower.stdout.split()) == (0, ["first", "late", "tied", "last"])
