"""`runlens metrics`: scraping, curated names and values, and DogStatsD."""

import contextlib
import csv
import gzip
import json
import math
import socket
import ssl
import time

import pytest
import yaml

from harness import ROOT, wait_until
from harness.certificates import issue, issue_for_server
from harness.dogstatsd import Agent
from harness.prometheus import OPEN_METRICS, SCRAPES, exporting, prometheus, samples
from metrics_doc import with_tables

FAST = ("--interval", "10ms")
RENAMES = {"cluster_queue": "kueue_cluster_queue", "flavor": "kueue_resource_flavor", "version": "go_version"}


def pending(*lines):
    return "# TYPE kueue_pending_workloads gauge\n" + "".join(f"kueue_pending_workloads{line}\n" for line in lines)


def admitted(**queues):
    lines = (f'kueue_admitted_workloads_total{{cluster_queue="{name}"}} {n}\n' for name, n in queues.items())
    return "# TYPE kueue_admitted_workloads_total counter\n" + "".join(lines)


def rows(runlens, text, *flags):
    """Each name and its tags but the endpoint, with the value."""
    reply = runlens("metrics", "--endpoint", "-", "-o", "json", *flags, stdin=text).json()
    return {
        (row["name"], *(tag for tag in row["tags"] if tag != "endpoint:-")): row["value"] for row in reply["metrics"]
    }


def sent(runlens, folder, *replies, flags=(), code=0):
    """The rounds that an Agent gets when Kueue gives `replies`."""
    with Agent(folder / "dsd") as agent, exporting(*replies) as kueue:
        count = ("--count", str(len(replies)))
        runlens("metrics", "--endpoint", kueue.url, "--dogstatsd", agent.address, *FAST, *count, *flags, code=code)
    return agent.rounds()


@pytest.fixture(scope="module")
def recorded(module_runlens, tmp_path_factory):
    replies = [path.read_bytes() for path in SCRAPES]
    return sent(module_runlens, tmp_path_factory.mktemp("a"), *replies, flags=("--metrics-tag", "env:test"))


def test_recorded_scrapes_give_datadogs_names_and_tags(recorded):
    first, second = recorded
    (endpoint,) = (tag for tag in first.check.tags if tag.startswith("endpoint:http://127.0.0.1:"))
    assert (first.check.name, first.check.status) == ("kueue.openmetrics.health", 0)
    assert first.check.tags == {endpoint, "env:test"}
    assert {metric.type for metric in first.metrics} == {"g"}
    role, llm = "replica_role:standalone", "kueue_cluster_queue:llm"
    local = {"kueue_local_queue:training", "namespace:llm-research"}
    legacy = {"kueue_cluster_queue:a100-legacy", "cohort:", "kueue_resource_flavor:a100-80gb"}
    evicted = {"reason:Preempted", "underlying_cause:", "priority_class:best-effort", role}
    waits = {"kueue_cluster_queue:evals", "priority_class:", role}
    work_queue = {"controller:admissioncheck_controller", "name:admissioncheck_controller"}
    gate = {llm, role, "is_group:true", "name:kueue.x-k8s.io/admission"}
    got = {(metric.name, metric.type, metric.tags - first.check.tags) for metric in second.metrics}
    for name, kind, tags in [
        ("cluster_queue.nominal_quota.gpu", "g", {*legacy, role}),
        ("cluster_queue.resource_pending.cpu", "g", {"kueue_cluster_queue:a100-legacy", role}),
        ("cluster_queue.resource_pending.memory", "g", {llm, role}),
        ("pending_workloads", "g", {llm, "status:inadmissible", role}),
        ("finished_workloads", "g", {llm, role}),
        ("finished_workloads.count", "c", waits),
        ("evicted_workloads.count", "c", {llm, *evicted}),
        ("preempted_workloads.count", "c", {"preempting_cluster_queue:llm", "reason:InClusterQueue", role}),
        ("admission.wait_time.seconds.sum", "c", waits),
        ("admission.wait_time.seconds.bucket", "c", {*waits, "upper_bound:1.0"}),
        ("admission.wait_time.seconds.bucket", "c", {*waits, "upper_bound:2.5"}),
        ("admission.wait_time.seconds.bucket", "c", {*waits, "upper_bound:40960.0"}),
        ("local_queue.evicted_workloads.count", "c", {*local, *evicted}),
        ("local_queue.status", "g", {*local, "active:True", role}),
        ("pod_scheduling_gate_removal.seconds.count", "c", gate),
        ("workqueue.queue_duration.seconds.bucket", "c", {*work_queue, "upper_bound:1e-08"}),
        ("go.info", "g", {"go_version:go1.26.3"}),
        ("go.gc.duration.seconds.quantile", "g", {"quantile:0"}),
        ("go.gc.duration.seconds.quantile", "g", {"quantile:1.0"}),
        ("go.memstats.alloc_bytes", "g", set()),
        ("go.memstats.alloc_bytes.count", "c", set()),
    ]:
        assert (f"kueue.{name}", kind, frozenset(tags)) in got
    assert not [name for name, _, tags in got if name.startswith("kueue.cluster_queue.borrowing") and legacy <= tags]


def test_every_recorded_series_arrives_with_its_value_or_increase(recorded, runlens):
    listed = {row["source"]: row for row in reversed(runlens.json("metrics", "--list")["metrics"])}
    before = {(s.name, *s.labels.items()): s.value for s in samples(SCRAPES[0].read_text())}
    want = {}
    for sample in samples(SCRAPES[1].read_text()):
        stem, _, part = (sample.name, "", "") if sample.name in listed else sample.name.rpartition("_")
        if stem not in listed:
            assert sample.name.startswith("go_"), "all but Go's newer runtime metrics have a curated name"
            continue
        name, labels = listed[stem]["datadog"], dict(sample.labels)
        if "resource" in labels:
            ending = {"cpu": ".cpu", "memory": ".memory", "nvidia.com/gpu": ".gpu"}[labels.pop("resource")]
            name = name.removesuffix(".gpu") + ending
        for label, tag in (("le", "upper_bound"), ("quantile", "quantile")):
            if label in labels:
                part, labels[tag] = part or label, str(float(labels.pop(label)) or 0)
        if math.isinf(sample.value) or labels.get("upper_bound") == "inf":
            continue
        renames = {**RENAMES, "name": "kueue_local_queue" if "local_queue" in name else "name"}
        tags = frozenset(f"{renames.get(key, key)}:{value}" for key, value in labels.items())
        is_count = listed[stem]["type"] != "gauge" and part != "quantile"
        earlier = before.get((sample.name, *sample.labels.items()), 0) if is_count else 0
        want[name + (f".{part}" if part else ""), "c" if is_count else "g", tags] = sample.value - earlier
    second = recorded[1]
    got = {(metric.name, metric.type, metric.tags - second.check.tags): metric.value for metric in second.metrics}
    for age in ("kueue.process.uptime.seconds", "kueue.go.memstats.time_since_last_gc.seconds"):
        key = (age, "g", frozenset())
        assert got.pop(key) == pytest.approx(time.time() - want.pop(key), abs=600)
    assert got == want
    assert len(want) == len(second.metrics) - 2 > 2000


def test_increases_survive_restarts_and_failed_scrapes(runlens, tmp_path):
    steps = [
        (500, {}),
        (admitted(a=5), {}),
        (admitted(a=5), {"a": 0}),
        (admitted(a=8, b=2), {"a": 3, "b": 2}),
        (admitted(a=1, b=2), {"a": 1, "b": 0}),
        (admitted(a=9, b=9) + "oops\n", {}),
        (admitted(a=4, b=1, c=7), {"a": 3, "b": 0}),
        (admitted(a=4, b=1, c=8), {"a": 0, "b": 0, "c": 1}),
    ]
    rounds = sent(runlens, tmp_path, *(reply for reply, _ in steps))
    got = [{max(metric.tags).partition(":")[2]: metric.value for metric in one.metrics} for one in rounds]
    assert got == [increases for _, increases in steps]
    assert [one.check.status for one in rounds] == [2, 0, 0, 0, 0, 2, 0, 0]
    assert rounds[0].check.message == "HTTP 500: Internal Server Error"
    assert rounds[5].check.message == "line 4: expected a number, found the end of the line"


def test_replicas_behind_one_address_are_each_counted_once(runlens, tmp_path):
    def replica(started, role, admissions, cpu):
        return (
            f"# TYPE process_start_time_seconds gauge\nprocess_start_time_seconds {started}\n"
            f"# TYPE process_cpu_seconds_total counter\nprocess_cpu_seconds_total {cpu}\n"
            f'# TYPE kueue_admitted_workloads_total counter\nkueue_admitted_workloads_total{{replica_role="{role}"}} '
            f"{admissions}\n"
        )

    steps = [
        (replica(100, "follower", 0, 30), []),
        (replica(200, "leader", 5000, 900), []),
        (replica(100, "follower", 0, 31), [1]),
        (replica(300, "follower", 0, 70), []),
        (replica(200, "leader", 5002, 905), [2, 5]),
        (replica(100, "leader", 3, 35), [3, 4]),  # It has taken over.
        (replica(400, "leader", 1, 2), [1, 2]),  # It has restarted.
    ]
    rounds = sent(runlens, tmp_path, *(reply for reply, _ in steps))
    got = [[metric.value for metric in one.metrics if metric.name.endswith(".count")] for one in rounds]
    assert got == [increases for _, increases in steps]


def test_the_metrics_of_newer_kueues_have_names(runlens):
    text = '# TYPE kueue_pending_scheduling_hashes gauge\nkueue_pending_scheduling_hashes{status="active"} 2\n'
    recomputations = "kueue_preemption_target_recomputations_total"
    text += f'# TYPE {recomputations} counter\n{recomputations}{{result="skipped"}} 3\n'
    for scope in ("kueue", "kueue_local_queue"):
        for name in (f"{scope}_execution_time_seconds", f"{scope}_workload_recovery_wait_time_seconds"):
            text += f'# TYPE {name} histogram\n{name}_bucket{{le="+Inf"}} 1\n{name}_sum 9\n{name}_count 1\n'
    reply = runlens("metrics", "--endpoint", "-", "-o", "json", stdin=text).json()
    assert reply["health"][0]["unknown_metrics"] == 0
    assert {row["name"] for row in reply["metrics"]} >= {
        "kueue.pending_scheduling_hashes",
        "kueue.preemption_target_recomputations.count",
        "kueue.execution_time.seconds.sum",
        "kueue.local_queue.execution_time.seconds.sum",
        "kueue.workload.recovery_wait_time.seconds.sum",
    }


def test_resources_are_split_named_and_added_up(runlens):
    amounts = {"cpu": 0.5, "memory": 2**40, "nvidia.com/gpu": 8, "amd.com/gpu": 4, "google.com/tpu": 2, "pods": "+Inf"}
    text = "# TYPE kueue_cohort_subtree_quota gauge\nkueue_cohort_subtree_quota 1\n"
    text += "".join(f'kueue_cohort_subtree_quota{{flavor="f",resource="{r}"}} {n}\n' for r, n in amounts.items())
    name, flavor = "kueue.cohort_subtree.quota", "kueue_resource_flavor:f"
    assert rows(runlens, text) == {
        (f"{name}.cpu", flavor): 0.5,
        (f"{name}.memory", flavor): 2**40,
        (f"{name}.gpu", flavor): 8,
        (f"{name}.other", flavor, "resource:amd.com/gpu"): 4,
        (f"{name}.other", flavor, "resource:google.com/tpu"): 2,
    }
    flags = ["--metrics-resource", "amd.com/gpu=gpu", "--metrics-resource", "google.com/tpu=google/tpu-v5"]
    named = rows(runlens, text, *flags, "--metrics-rename", "flavor=pool")
    assert (named[f"{name}.gpu", "pool:f"], named[f"{name}.google.tpu_v5", "pool:f"], len(named)) == (12, 2, 4)


def test_followers_are_dropped(runlens):
    threads = "# TYPE go_threads gauge\ngo_threads 7\n"
    promoted = pending('{replica_role="follower"} 1', '{replica_role="leader"} 2') + threads
    with exporting(promoted) as one, exporting(pending('{replica_role="follower"} 3') + threads) as two:
        both = ("metrics", "--endpoint", one.url, "--endpoint", two.url)
        reply = runlens.json(*both)
        assert [row["value"] for row in reply["metrics"]] == [2, 7, 7]
        assert ([health["follower"] for health in reply["health"]], reply["errors"]) == ([False, True], [])
        assert [row["value"] for row in runlens.json(*both, "--kueue-keep-followers")["metrics"]] == [1, 2, 7, 3, 7]
        assert "only followers of Kueue answered" in runlens("metrics", "--endpoint", two.url).stderr


def test_one_replica_down_is_a_partial_answer(runlens):
    with exporting(pending(" 1")) as up, exporting(403) as down:
        done = runlens("metrics", "--endpoint", up.url, "--endpoint", down.url, "-o", "json")
        assert [health["status"] for health in done.json()["health"]] == ["ok", "critical"]
        assert f"scrape {down.url}: HTTP 403: Forbidden; bind the token's account" in done.stderr
        runlens("metrics", "--endpoint", down.url, code=4)


def serving_tls(pair):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pair.cert, pair.key)
    return context


def test_https_needs_an_authority_or_an_opt_out(runlens, tmp_path):
    pair = issue(tmp_path / "kueue", "/CN=kueue", "subjectAltName=DNS:localhost")
    with exporting(pending(" 1"), tls=serving_tls(pair)) as kueue:
        scrape = ("metrics", "--endpoint", kueue.url)
        assert "--kueue-insecure-skip-tls-verify" in runlens(*scrape, code=4).stderr
        runlens(*scrape, "--kueue-ca-file", pair.cert, code=4)
        runlens(*scrape, "--kueue-ca-file", pair.cert, "--kueue-server-name", "localhost")
        runlens(*scrape, "--kueue-insecure-skip-tls-verify")
        by_name = "dns+" + kueue.url.replace("127.0.0.1", "localhost")
        health = runlens.json("metrics", "--endpoint", by_name, "--kueue-ca-file", pair.cert)["health"][0]
        assert (health["endpoint"], health["status"]) == (kueue.url, "ok")


def test_a_rotated_token_is_used_and_never_shown(runlens, tmp_path):
    pair, token = issue_for_server(tmp_path / "kueue"), tmp_path / "token"
    token.write_text("first-secret\n")
    with exporting(pending(" 1"), tls=serving_tls(pair), token="first-secret") as kueue:
        scrape = ("metrics", "--endpoint", kueue.url, "--kueue-ca-file", pair.cert)
        assert "HTTP 401: Unauthorized; give a token" in runlens(*scrape, code=4).stderr
        process = runlens.start(*scrape, "--kueue-token-file", token, *FAST)
        process.wait_for(r"health +ok")
        kueue.token = "second-secret"
        process.wait_for("the token was refused")
        token.write_text("second-secret")
        process.wait_for("scraping works again")
        assert process.stop() == 0
    assert "-secret" not in process.stdout + process.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (pending(" 1", '{a="b} 2'), 'line 3: label "a": its value has no closing quote'),
        (pending(" 1", " 2"), "line 3: it repeats a series of kueue_pending_workloads"),
        (pending(" 123")[:-2], "line 2: it does not end with a newline"),
        ("<html>|m:\x1b[2J\n", 'line 1: expected a metric name, found "<html>_m:"'),
        ("", "it holds no samples"),
    ],
)
def test_a_malformed_scrape_is_critical_and_sends_nothing_else(runlens, tmp_path, text, cause):
    (only,) = sent(runlens, tmp_path, text, code=4)
    assert (only.check.status, only.metrics) == (2, [])
    assert cause in only.check.message
    done = runlens("metrics", "--endpoint", "-", "-o", "json", stdin=text, code=2)
    assert (done.json()["metrics"], done.json()["health"][0]["status"]) == ([], "critical")


def test_open_metrics_without_its_end_was_cut_short(runlens):
    with exporting(pending(" 1"), content_type=OPEN_METRICS) as kueue:
        assert 'ends without "# EOF"' in runlens("metrics", "--endpoint", kueue.url, code=4).stderr


def test_a_server_that_hangs_times_out(runlens):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/metrics"
        assert "critical" in runlens("metrics", "--endpoint", url, "--request-timeout", "100ms", code=4).stdout


def test_unknown_metrics_are_skipped_and_counted(runlens):
    text = pending(" 1") + '# TYPE kueue_new gauge\nkueue_new{a="1"} 1\nkueue_new{a="2"} 1\ngo_threads 5\n'
    done = runlens("metrics", "--endpoint", "-", "-o", "json", stdin=text)
    (health,) = done.json()["health"]
    assert (health["samples"], health["unknown_metrics"], health["unknown_samples"]) == (4, 2, 3)
    assert "skipped 2 metrics" in done.stderr
    assert "none of Kueue's own metrics" in runlens("metrics", "--endpoint", "-", stdin="up 1\n").stderr


def test_label_text_stays_within_its_tag(runlens, tmp_path):
    text = pending(r'{cluster_queue="a,env:x|#b\nc:9|g' + '\x1b[2J",endpoint="e",host="h",long="' + "é" * 5000 + '"} 1')
    (only,) = sent(runlens, tmp_path, text)
    (metric,) = only.metrics
    want = {"kueue_cluster_queue:a_env:x_#b_c:9_g_[2J", "exported_endpoint:e", "exported_host:h", "long:" + "é" * 97}
    assert metric.tags - only.check.tags == want
    assert "\x1b" not in runlens("metrics", "--endpoint", "-", stdin=text).stdout


def test_a_label_cannot_pass_for_a_curated_tag(runlens):
    name = "kueue_local_queue_pending_workloads"
    text = f'# TYPE {name} gauge\n{name}{{exported_kueue_local_queue="a",kueue_local_queue="b",name="real"}} 1\n'
    ((_, *tags),) = rows(runlens, text)
    assert tags == ["exported_kueue_local_queue:a", "exported_exported_kueue_local_queue:b", "kueue_local_queue:real"]
    ((_, *tags),) = rows(runlens, text, "--metrics-rename", "name=queue")
    assert tags == ["exported_kueue_local_queue:a", "kueue_local_queue:b", "queue:real"]


def test_the_scrape_decides_a_metrics_type(runlens):
    text = "# TYPE workqueue_depth counter\nworkqueue_depth 3\n# TYPE workqueue_adds gauge\nworkqueue_adds 4\n"
    assert rows(runlens, text) == {("kueue.workqueue.depth.count",): None, ("kueue.workqueue.adds",): 4}


def test_a_slow_sink_does_not_put_off_the_next_scrape(runlens, tmp_path):
    scrape = tmp_path / "scrape"
    scrape.write_text(pending(*(f'{{cluster_queue="{n:0150}"}} 1' for n in range(40_000))))
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as slow:
        slow.bind(str(tmp_path / "dsd"))
        slow.settimeout(0.1)
        process = runlens.start("metrics", "--endpoint", scrape, "--dogstatsd", f"unix://{tmp_path}/dsd", *FAST)

        def has_given_up():
            with contextlib.suppress(TimeoutError):
                slow.recv(1 << 16)
            time.sleep(0.05)
            return "it reads too slowly" in process.stderr

        wait_until(has_given_up)
        assert process.stop() == 0


@pytest.mark.parametrize("transport", ["udp", "unixgram", "unixstream", "unix"])
def test_each_transport_delivers_every_gauge(runlens, tmp_path, transport):
    path = None if transport == "udp" else tmp_path / "dsd"
    with Agent(path, stream=transport in ("unixstream", "unix")) as agent:
        address = agent.address.replace("unix://", f"{transport}://")
        done = runlens("metrics", "--endpoint", SCRAPES[1], "--dogstatsd", address)
    printed = runlens.json("metrics", "--endpoint", SCRAPES[1])["metrics"]
    want = [(row["name"], frozenset(row["tags"])) for row in printed if row["type"] == "gauge"]
    assert [(metric.name, metric.tags) for metric in agent.rounds()[0].metrics] == want
    assert done.stdout == ""
    assert f"sent {len(want) + 1} messages; counters and histograms need a second scrape" in done.stderr


def test_a_sink_that_is_down_is_an_error(runlens, tmp_path):
    with Agent() as gone:
        pass
    for address, cause in ((gone.address, "connection refused"), (f"unix://{tmp_path}/none", "no such file")):
        assert (
            f"send to {address}: {cause}"
            in runlens("metrics", "--endpoint", SCRAPES[0], "--dogstatsd", address, code=4).stderr
        )


def test_formats(runlens):
    scrape = ("metrics", "--endpoint", SCRAPES[1])
    table = runlens(*scrape).stdout
    assert ["kueue.admission.attempts.count", "-", "10483", "replica_role:standalone,result:inadmissible"] in [
        line.split() for line in table.splitlines()
    ]
    assert ".bucket" not in table
    assert table.index("kueue.pending_workloads") < table.index("kueue.controller.") < table.index("kueue.go.")
    assert "upper_bound:2.5" in runlens(*scrape, "-o", "wide").stdout
    metrics = runlens.json(*scrape)["metrics"]
    assert [row["tags"].split(",") for row in csv.DictReader(runlens(*scrape, "-o", "csv").stdout.splitlines())] == [
        row["tags"] for row in metrics
    ]
    assert runlens(*scrape, "-o", "name").stdout.split() == sorted({row["name"] for row in metrics})
    as_yaml = runlens("metrics", "--endpoint", "-", "-o", "yaml", stdin=pending(" 2")).stdout
    assert yaml.safe_load(as_yaml)["metrics"][0]["value"] == 2
    with exporting(admitted(a=1), admitted(a=4)) as kueue:
        lines = runlens("metrics", "--endpoint", kueue.url, *FAST, "--count", "2", "-o", "json").stdout.splitlines()
    assert [(row["value"], row["total"]) for line in lines for row in json.loads(line)["metrics"]] == [
        (None, 1),
        (3, 4),
    ]


def test_files_are_read_as_people_save_them(runlens):
    text = pending('{status="active"} 2')
    for saved in (text.replace("\n", "\r\n").encode("utf-16"), gzip.compress(text.encode("utf-8-sig"))):
        assert rows(runlens, saved) == {("kueue.pending_workloads", "status:active"): 2}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--remote", "http://127.0.0.1:9"], "does not work with --remote"),
        (["--endpoint", "ftp://127.0.0.1/metrics"], "a URL such as"),
        (["--endpoint", "http://me:hunter2@127.0.0.1:9/"], "cannot hold a user or a password"),
        (["--endpoint", "https://127.0.0.1:9/", "--kueue-token-file", "none"], "--kueue-token-file none: no such file"),
        (["--dogstatsd", "tcp://127.0.0.1:9"], "must be udp://HOST:PORT or unix://PATH"),
        (["--interval", "0"], "at least 10ms"),
        (["--count", "few"], "--count must be 1 or more"),
        (["--metrics-tag", "a,b"], "takes one tag"),
        (["--metrics-rename", "flavor"], "takes LABEL=TAG"),
        (["--metrics-rename", "flavor=le"], "has a meaning of its own"),
        (["--metrics-resource", "cpu=cores"], "cpu is always .cpu"),
        (["--metrics-resource", "pods=a:b"], "takes RESOURCE=NAME"),
    ],
)
def test_bad_usage_names_the_cause(runlens, flags, cause):
    done = runlens("metrics", "--endpoint", SCRAPES[0], *flags, code=2)
    assert cause in done.stderr
    assert (done.stdout, "hunter2" in done.stderr) == ("", False)


def test_the_parser_agrees_with_prometheus(runlens, tmp_path):
    now = int(time.time())
    numbers = ["1", "-0.5", "+3", ".5", "5.", "1e3", "1.5E-7", "9.223372036854776e+18", "1e-400", "007"]
    numbers += ["NaN", "nan", "+Inf", "-Inf", "inf", "Infinity"]
    lines = [f'{{case="number {number}"}} {number}' for number in numbers]
    lines += [rf'{{case="{text}"}} 1' for text in (r"a\\b", r"a\"b", r"a\nb", r"a\\nb", r"a\tb", "é日", "} # {", "")]
    old = pending(*lines, '\t{ case = "blanks" , }\t 2 ', f'{{case="time"}} 3 {now}123')
    new = pending(*lines, f'{{case="time"}} 3 {now}.125') + "# TYPE kueue_admitted_workloads counter\n"
    new += 'kueue_admitted_workloads_total{case="exemplar"} 4 # {trace="a"} 1 5\n# EOF\n'
    with (
        exporting(old) as text,
        exporting(new, content_type=OPEN_METRICS) as open_metrics,
        prometheus(tmp_path, [text.url, open_metrics.url]) as peer,
    ):
        for url, stamp in ((text.url, now + 0.123), (open_metrics.url, now + 0.125)):
            selector = f'{{__name__=~"kueue_.*",instance="{url.split("/")[2]}"}}[1h]'
            found = wait_until(lambda selector=selector: peer.query(selector))
            theirs = {one["metric"].get("case", "").replace("\n", "_"): one["values"][0] for one in found}
            ours = {row["tags"][0][5:]: row for row in runlens.json("metrics", "--endpoint", url)["metrics"]}
            finite = {case: float(value) for case, (_, value) in theirs.items() if math.isfinite(float(value))}
            assert {case: row.get("total", row["value"]) for case, row in ours.items()} == finite
            assert len(theirs) == len(lines) + 2 == len(finite) + 6
            assert ours["time"]["timestamp"] == theirs["time"][0] == stamp


def test_the_manual_lists_what_the_program_does(runlens):
    page = (ROOT / "docs/metrics.md").read_text()
    assert page == with_tables(page, runlens.json("metrics", "--list")["metrics"]), "run scripts/metrics_doc.py"
