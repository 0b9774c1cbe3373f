"""`serve --notify` on real kubelets."""

import threading
import time
from http.server import BaseHTTPRequestHandler

from harness import job, serving, wait_until
from harness.builders import deployment
from harness.receivers import Receiver
from harness.stores import running_postgres

DIVERGES = "echo 'FloatingPointError: loss is nan, password=hunter2hunter2'; sleep 1; exit 1"
HANGS = 'for i in $(seq 12); do echo "step $i/100 loss 0.5"; sleep 0.3; done; sleep 9999'


def told(receiver):
    return sorted((event["name"], event["event"]) for event in receiver.taken)


def test_each_event_is_sent_once_by_two_replicas_and_by_a_server_without_a_history(runlens, cluster, namespace):
    runlens = runlens.inside(cluster)
    with (
        running_postgres() as postgres,
        Receiver().listening(cluster.network()) as shared,
        Receiver().listening(cluster.network()) as alone,
    ):
        namespace.apply(job("earlier", "exit 1"))
        namespace.kubectl("wait", "--for=condition=Failed", "job/earlier", "--timeout=120s")
        # Times are whole seconds, so a failure in the second of the first start would count as news.
        failed_by = time.time()
        wait_until(lambda: time.time() > failed_by + 2, "the failure to lie in the past")
        flags = ("-n", namespace.name, "--notify-on", "failed,stuck,ended", "--stall-after", "5s")
        replica = (*flags, "--history", postgres.new_store().location, "--notify", f"webhook:{shared.url}")
        servers = [runlens.serve(*replica), runlens.serve(*replica)]
        servers.append(runlens.serve(*flags, "--history", "off", "--notify", f"webhook:{alone.url}"))
        namespace.apply(
            job("fleeting", DIVERGES, ttlSecondsAfterFinished=4),
            job("instant", DIVERGES, ttlSecondsAfterFinished=0),
            job("fine", "true"),
            job("frozen", HANGS),
            deployment("looping", DIVERGES),
        )
        want = [("fine", "ended"), ("fleeting", "failed"), ("frozen", "stuck"), ("looping", "failed")]
        # One server can be stalled for the second in which a Job with a TTL of 0 shows as failed.
        wait_until(lambda: set(want) <= set(told(alone)))
        assert [event for event in told(alone) if event[0] != "instant"] == want
        want = sorted([*want, ("instant", "failed")])
        wait_until(lambda: len(shared.taken) >= len(want))
        assert told(shared) == want and "hunter2" not in str(shared.taken + alone.taken)
        events = {event["name"]: event for event in shared.taken}
        # The log of the one that is soon deleted can be gone before any server has read it.
        assert "FloatingPointError" in events["looping"]["error"] and events["frozen"]["cause"] == "hung"

        # A new server finds the crash loop and the hang still going on. Then it loses its history, and still sends.
        assert [server.process.stop() for server in servers] == [0, 0, 0]
        namespace.apply(job("meanwhile", "exit 1"))
        namespace.kubectl("wait", "--for=condition=Failed", "job/meanwhile", "--timeout=120s")
        server = runlens.serve(*replica)
        wait_until(lambda: server.json("runs", cause="hung")["runs"] and ("meanwhile", "failed") in told(shared))
        postgres.stop()
        namespace.apply(job("unrecorded", "exit 1"))
        wait_until(lambda: ("unrecorded", "failed") in told(shared))
        assert told(shared) == sorted([*want, ("meanwhile", "failed"), ("unrecorded", "failed")])


def test_a_failure_that_comes_and_goes_while_a_log_is_slow_is_sent(runlens, cluster, namespace):
    asked, may_answer = threading.Event(), threading.Event()

    class SlowLoki(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.set()
            may_answer.wait(120)
            self.send_error(403)

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.do_GET()

    with cluster.network(), serving(SlowLoki) as loki, Receiver().listening(cluster.network()) as hook:
        namespace.apply(job("slow", "exit 1"))
        namespace.kubectl("wait", "--for=condition=Failed", "job/slow", "--timeout=120s")
        # Loki is asked only for what the kubelet lacks.
        cluster.control("enter", "sh", "-c", f"rm /var/log/pods-*/{namespace.name}_slow-*/main/0.log")
        flags = ("-n", namespace.name, "--log-store", f"loki:{loki}", "--notify", f"webhook:{hook.url}")
        server = runlens.inside(cluster).serve(*flags)
        assert asked.wait(60)
        namespace.apply(job("brief", "sleep 1; exit 1"))
        wait_until(lambda: server.json("run", run_id="brief")["final"], "its failure")
        namespace.kubectl("delete", "job", "brief", "--cascade=foreground")
        wait_until(lambda: not server.json("runs", search="brief")["runs"], "it to go")
        may_answer.set()
        wait_until(lambda: ("brief", "failed") in told(hook), "its notification", timeout=60)
