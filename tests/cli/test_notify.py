"""`serve --notify` on recordings. What happened between two of them is news to the server of the later one."""

import json
import re
import signal
from contextlib import ExitStack

import pytest

from harness import wait_until
from harness.past import HOUR, ran, recording_at
from harness.receivers import SECRET_PATH, FakeSlack, Receiver, texts_of
from harness.recordings import NAMESPACE
from harness.scenes import (
    admitted,
    condition,
    created,
    machine,
    printed,
    queue,
    queued,
    template,
    unschedulable,
    with_metadata,
)
from harness.stores import SqliteStore

OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
TOKEN = "hf_abcdefghijklmnopqrstuvwxyz"


@pytest.fixture
def receive():
    with ExitStack() as stack:
        yield lambda kind=Receiver, **fields: stack.enter_context(kind(**fields).listening())


@pytest.fixture
def serve(runlens, tmp_path):
    """`serve(hours, objects, *flags)`. The first call is preceded by a first start at hour -1, on an empty cluster."""
    begun = []

    def start(hours, objects, *flags, logs=None, store=None, env=None):
        store = store or SqliteStore(tmp_path / "history.db")
        flags = ("--history", store.location, "--notify-group-wait", "1s", *flags)
        if not begun:
            begun.append(runlens.serve("--from", recording_at(tmp_path, -1, []), *flags, env=env))
            assert begun[0].process.stop() == 0
        return runlens.serve(
            "--from", recording_at(tmp_path, hours, [machine("gpu-1"), *objects], logs), *flags, env=env
        )

    return start


def failure(name, hours=-0.5, **metadata):
    return ran(name, 1, hours - 0.25, hours, code=1, **metadata)


def log_of(*lines):
    return printed("Traceback (most recent call last):", '  File "train.py", line 9, in <module>', *lines, at=HOUR / 2)


def told(receiver):
    return sorted((event["event"], event["name"]) for event in receiver.taken)


def queued_for(server, sink):
    return float(re.search(rf'runlens_notifications_queued{{sink="{sink}"}} (\S+)', server.get("/metrics").text)[1])


def test_a_failure_is_sent_once_and_the_past_never(serve, receive, store):
    hook = receive()
    objects = [*failure("before", -2), *failure("bad", annotations={"runlens/submitter": "ada"}), *ran("ok", 1, -1, 0)]
    flags = ("--notify", f"webhook:{hook.url}", "--external-url", "https://runlens.example/lab/")
    server = serve(0, objects, *flags, logs={"bad-0": log_of(OOM)}, store=store)
    (event,) = hook.wait_for(1)
    why = server.json("why", run_id="bad")
    assert [event[key] for key in ("run_id", "cause", "summary")] == [
        why[key] for key in ("run_id", "cause", "summary")
    ]
    assert (event["event"], event["submitter"], event["error"], event["cluster"]) == ("failed", "ada", OOM, None)
    assert event["url"] == f"https://runlens.example/lab/#/run?id={NAMESPACE}%2Fjob%2Fbad&uid={event['uid']}"
    assert server.process.stop() == 0

    server = serve(1, [*objects, *failure("later", 0.5)], *flags, store=store)
    hook.wait_for(2)
    assert server.process.stop() == 0
    assert told(hook) == [("failed", "bad"), ("failed", "later")] and hook.taken[1]["id"] != event["id"]
    assert store.sql("SELECT * FROM runlens_deliveries") == []


def test_an_event_outlasts_refusals_a_kill_and_its_run_and_keeps_its_id(serve, receive, store):
    hook = receive(refusals=[(500, "", {}), (429, "", {"Retry-After": "4"})], outage=(503, SECRET_PATH, {}))
    first = serve(0, failure("bad"), "--notify", f"webhook:{hook.url}", store=store)
    wait_until(
        lambda: store.sql("SELECT count(*) FROM runlens_deliveries WHERE attempts >= 3") == [["1"]], "three attempts"
    )
    metrics = first.get("/metrics").text
    first.process.stop(signal.SIGKILL)
    assert hook.attempts[2][0] - hook.attempts[1][0] >= 4
    assert "cannot notify webhook: it answered 500" in first.process.stderr
    assert float(re.search(r'^runlens_notifications_total{.*result="failed".*} (.+)', metrics, re.M)[1]) >= 2
    assert not re.search(f"s3cr3t|{hook.url.split('/')[2]}", first.process.stderr + metrics)

    hook.outage = None
    serve(1, [], "--notify", f"webhook:{hook.url}", store=store)
    (event,) = hook.wait_for(1)
    assert all(body == event for _, body in hook.attempts)


def test_two_replicas_send_each_event_once(serve, receive, store):
    hook = receive()
    objects = [item for i in range(60) for item in failure(f"bad-{i}")]
    replicas = [serve(0, objects, "--notify", f"webhook:{hook.url}", store=store) for _ in range(2)]
    hook.wait_for(60)
    for replica in replicas:
        wait_until(lambda r=replica: all(run["why"] for run in r.json("history")["runs"]))
        assert replica.process.stop() == 0
    assert len(hook.taken) == len({event["id"] for event in hook.taken}) == 60
    assert store.sql("SELECT * FROM runlens_deliveries") == []


def test_like_failures_of_a_sweep_make_one_slack_message(serve, receive):
    slack, hook = receive(FakeSlack), receive()
    errors = {f"lr-{i}": f"FloatingPointError: loss is nan at step {100 * i}" for i in range(30)}
    errors["odd"] = "KeyError: 'labels'"
    objects = [item for name in errors for item in failure(name)]
    logs = {f"{name}-0": log_of(error) for name, error in errors.items()}
    sinks = ("--notify", f"slack:{slack.url}", "--notify", f"webhook:{hook.url}", "--notify-group-wait", "10s")
    server = serve(0, objects, *sinks, logs=logs)
    hook.wait_for(31)
    odd, sweep = sorted(slack.wait_for(2), key=lambda message: message["text"].startswith("30 runs"))
    assert sweep["text"].startswith(f"30 runs in {NAMESPACE} failed in the same way. The first: ")
    assert "FloatingPointError" in str(texts_of(sweep)) and " more" in str(texts_of(sweep))
    assert "KeyError" in str(texts_of(odd)) and texts_of(odd, "mrkdwn")[0].startswith(f"<{server.url}/#/run?id=")
    wait_until(lambda: queued_for(server, "slack") == 0)
    assert len(slack.attempts) == 2


def test_cluster_text_stays_text_in_slack_and_secrets_are_masked(serve, receive):
    slack, hook = receive(FakeSlack), receive()
    hostile = f"ValueError: <!channel> @here <@U1> <https://evil.example|*click*> \x1b[2J {TOKEN} " + "<&" * 3000
    objects = failure("a|b> <!everyone", annotations={"runlens/submitter": "<!here> @channel"})
    objects[1]["metadata"]["name"] = "a-0"
    serve(
        0, objects, "--notify", f"slack:{slack.url}", "--notify", f"webhook:{hook.url}", logs={"a-0": log_of(hostile)}
    )
    (message,), (event,) = slack.wait_for(1), hook.wait_for(1)
    words = " ".join([message["text"], *texts_of(message)])
    assert "&lt;!channel&gt;" in words and not re.search("[<>\x1b]|@here|@channel", words)
    assert message["mrkdwn"] is False
    assert re.fullmatch(r"<http://[^<>| ]+\|Open it in runlens>", *texts_of(message, "mrkdwn"))
    assert "ValueError" in event["error"] and TOKEN not in json.dumps([message, event])


def preempted_by(name, namespace, winner):
    message = f"Preempted to accommodate a workload (UID: {winner[1]['metadata']['uid']}) due to prioritization"
    status = {"conditions": [condition("Evicted", True, "Preempted", message), condition("Requeued")]}
    return [with_metadata(item, namespace=namespace) for item in queued(name, "shared", 8, status=status)]


def test_a_routed_namespace_reaches_no_other_sink_and_hears_of_no_other_namespace(serve, receive):
    general, speech, everything = receive(), receive(), receive()
    winner = admitted("confidential", "shared", 8)
    shared = queue("shared", 8)
    objects = [*shared, with_metadata(shared[1], namespace="speech", uid="lq"), *winner]
    objects += [*preempted_by("asr", "speech", winner), *failure("theirs", namespace="speech"), *failure("ours")]
    events = ("--notify-on", "failed,preempted")
    server = serve(
        0, objects, *events, "--notify", f"webhook:{general.url}", "--notify", f"speech=webhook:{speech.url}"
    )
    speech.wait_for(2), general.wait_for(1)
    assert "confidential" in server.json("why", run_id="speech/asr")["summary"]
    assert server.process.stop() == 0
    assert told(speech) == [("failed", "theirs"), ("preempted", "asr")] and told(general) == [("failed", "ours")]
    assert not re.search(f"confidential|{NAMESPACE}(?!-Job-asr)", json.dumps(speech.taken))

    # The other way round: the general sink is not told whose run of a routed namespace took the quota.
    again = [*objects, *preempted_by("tts", "speech", winner)]
    serve(
        0.1, again, *events, "--notify", f"webhook:{everything.url}", "--notify", f"{NAMESPACE}=webhook:{general.url}"
    )
    assert "preempted" in everything.wait_for(1)[0]["summary"] and "confidential" not in json.dumps(everything.taken)


def test_a_run_is_stuck_only_if_waiting_will_not_help(serve, receive):
    hook = receive()
    objects = [*queue("research", 8), *admitted("holder", "research", 8)]
    objects += [
        *queued("in-line", "research", 8, age=1800),
        *queued("typo", "reserch", 1),
        *queued("huge", "research", 9),
    ]
    objects += [created(1800, unschedulable(name, template(gpus))) for name, gpus in (("no-room", 8), ("too-big", 16))]
    objects += queued("just-now", "being-made", 1, age=5)
    server = serve(0, objects, "--notify", f"webhook:{hook.url}")
    hook.wait_for(3)
    assert server.process.stop() == 0
    assert {event["name"]: (event["event"], event["cause"]) for event in hook.taken} == {
        "typo": ("stuck", "local_queue_missing"),
        "huge": ("stuck", "exceeds_max_quota"),
        "too-big": ("stuck", "insufficient_resources"),
    }
    server = serve(3, objects, "--notify", f"webhook:{hook.url}")
    assert hook.wait_for(4)[3]["name"] == "just-now"
    assert server.process.stop() == 0 and len(hook.taken) == 4


def test_starts_and_ends_are_sent_on_request(serve, receive):
    hook = receive()
    objects = [*ran("long", 1, -9, -0.5), *ran("going", 2, -0.5, None), *ran("old", 1, -9, None), *failure("bad", -2)]
    server = serve(0, objects, env={"RUNLENS_NOTIFY": f"webhook:{hook.url}", "RUNLENS_NOTIFY_ON": "started,ended"})
    hook.wait_for(2)
    assert server.process.stop() == 0
    assert told(hook) == [("ended", "long"), ("started", "going")]
    assert f"{NAMESPACE}/job/going started on gpu-1 with 2 GPUs." in [event["summary"] for event in hook.taken]


def test_a_sink_that_hangs_holds_up_nothing(serve, receive):
    dead, hook = receive(hangs=True), receive()
    objects = [*failure("a"), *failure("b")]
    server = serve(0, objects, "--notify", f"webhook:{dead.url}", "--notify", f"webhook:{hook.url}")
    hook.wait_for(2)
    wait_until(lambda: dead.attempts and (queued_for(server, "webhook"), queued_for(server, "webhook#2")) == (2, 0))
    assert len(dead.attempts) == 1 and server.process.stop() == 0


def test_a_url_in_a_file_is_read_as_people_save_it_and_can_be_mended_meanwhile(serve, receive, tmp_path):
    slack, file = receive(FakeSlack), tmp_path / "url"
    file.write_text(slack.url + "-revoked\n")
    server = serve(0, failure("bad"), "--notify", f"slack:file:{file}")
    wait_until(lambda: "cannot notify slack: it answered 404 no_service" in server.process.stderr)
    file.write_bytes(f" {slack.url}\r\n".encode("utf-16"))
    slack.wait_for(1)
    wait_until(lambda: "being delivered again" in server.process.stderr)


def test_a_first_start_sends_nothing_with_or_without_a_history(runlens, receive, tmp_path):
    hook = receive()
    for history in ("off", tmp_path / "history.db", tmp_path / "history.db"):
        flags = ("--history", history, "--notify-on", "failed,stuck,started,preempted,ended")
        server = runlens.serve("--demo", "--notify", f"webhook:{hook.url}", *flags)
        wait_until(lambda s=server: s.json("runs", cause="gpu_out_of_memory")["runs"])
        assert server.process.stop() == 0
    assert hook.attempts == [] and SqliteStore(history).sql("SELECT * FROM runlens_deliveries") == []


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--notify", "http://127.0.0.1:9/s3cr3t?a=b"], "must be slack:URL or webhook:URL"),
        (["--notify", "slack:127.0.0.1:9/s3cr3t"], "begins with https://"),
        (["--notify", "slack:file:/no/s3cr3t"], "no such file"),
        (["--notify", "a b=slack:http://127.0.0.1:9/s3cr3t"], "name of one namespace"),
        (["--notify", "slack:http://127.0.0.1:9/s3cr3t", "--notify-on", "fialed"], "failed, stuck, started"),
        (["--notify", "slack:http://127.0.0.1:9/s3cr3t", "--external-url", "runlens"], "dashboard's address"),
        (["--notify-on", "failed"], "needs --notify"),
    ],
)
def test_bad_settings_are_refused_without_repeating_the_url(runlens, flags, complaint):
    refusal = runlens("serve", "--demo", "--listen", "127.0.0.1:0", *flags, code=2).stderr
    assert complaint in refusal and "s3cr3t" not in refusal
