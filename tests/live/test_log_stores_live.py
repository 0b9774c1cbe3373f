"""Logs of a real cluster's runs, from its kubelets and from fake stores."""

import json
import time

import pytest

from harness import job, pod, serving, wait_until
from harness.builders import deployment
from harness.fake_google import FakeGoogle, gke_entry
from harness.fake_loki import Entry, FakeLoki
from harness.recordings import SECOND, record, running_job

each_offset = pytest.mark.parametrize("offset", ["+3h", "-3h"])


def with_wrong_clock(runlens, lab, offset):
    """To a slow clock the lab's certificate is not valid yet, so it is not checked."""
    config = json.loads(lab.kubectl("config", "view", "--raw", "-o", "json"))
    for each in config["clusters"]:
        each["cluster"] = {"server": each["cluster"]["server"], "insecure-skip-tls-verify": True}
    (runlens.home / "kubeconfig").write_text(json.dumps(config))
    return runlens.inside(lab).with_clock(offset).with_env(KUBECONFIG=runlens.home / "kubeconfig")


def pod_names(namespace, count):
    def names():
        found = sorted(item["metadata"]["name"] for item in namespace.get("pods")["items"])
        return len(found) == count and found

    return wait_until(names, f"{count} pods")


def test_long_names_are_cut_as_the_real_controllers_cut_them(runlens, namespace):
    space = namespace
    # No node has that many GPUs, so no container has to start.
    runs = [job("p" * 63, gpus=9, completionMode="NonIndexed"), job("i" * 57, gpus=9, pods=11)]
    runs += [deployment(letter * size, gpus=9) for letter, size in [("a", 47), ("b", 52), ("c", 63)]]
    space.apply(*runs)
    names = pod_names(space, 15)
    fake = FakeLoki()
    # The same names with another random end are those of pods that have been replaced.
    deleted = [name[:-5] + "zzzzz" for name in names]
    fake.entries += [Entry(time.time_ns(), name, {"namespace": space.name, "pod": name}) for name in deleted]
    with space.lab.network(), serving(fake.handler()) as url:
        for name in (run["metadata"]["name"] for run in runs):
            output = runlens.inside(space.lab)(
                "logs", name, "-n", space.name, "-o", "raw", "--log-store", f"loki:{url}"
            )
            assert sorted(output.stdout.split()) == sorted(each for each in deleted if each[0] == name[0])


@each_offset
def test_the_kubelets_lines_come_whatever_this_machines_clock_says(runlens, namespace, offset):
    namespace.apply(job("count", "for i in $(seq 6); do echo $i; sleep 1; done"))
    skewed = with_wrong_clock(runlens, namespace.lab, offset)
    command, want = ["logs", "count", "-n", namespace.name, "-o", "raw"], list("123456")
    assert skewed(*command, "-f", "--since", "10m").stdout.split() == want
    assert skewed(*command).stdout.split() == want
    assert skewed(*command, "--since", "10m").stdout.split() == want
    assert skewed(*command, "--until", "10m").stdout == ""


@each_offset
@pytest.mark.parametrize("kind", ["loki", "cloud-logging"])
def test_a_stores_lines_come_whatever_this_machines_clock_says(
    runlens, control_plane_namespace, tmp_path, kind, offset
):
    space = control_plane_namespace
    space.apply(job("train"))
    loki, google = FakeLoki(), FakeGoogle(tmp_path)

    def add(text):
        loki.entries.append(Entry(time.time_ns(), text, {"namespace": space.name, "pod": "train-0-x2b9k"}))
        google.entries.append(gke_entry(time.time_ns(), space.name, "train-0-x2b9k", text))

    with space.lab.network(), serving(loki.handler()) as url, serving(google.handler()) as google.url:
        (tmp_path / "key.json").write_text(json.dumps(google.service_account()))
        skewed = with_wrong_clock(runlens, space.lab, offset)
        skewed = skewed.with_env(**google.environment(), GOOGLE_APPLICATION_CREDENTIALS=tmp_path / "key.json")
        flags = ["-n", space.name, "--log-store", f"loki:{url}" if kind == "loki" else kind]
        flags += ["--cloud-logging-endpoint", google.url]
        add("first")
        for window in ([], ["--since", "10m"], ["--tail", "5"]):
            assert skewed("logs", "train", *flags, "-o", "raw", *window).stdout == "first\n"
        server = skewed.serve(*flags)
        wait_until(lambda: server.json("logs", run_id="train", since="10m")["records"], "the line in a page")
        follower = skewed.start("logs", "train", *flags, "-o", "raw", "-f", "--since", "10m")
        follower.wait_for("first")
        add("second")
        follower.wait_for("second")
        assert follower.stdout.split() == ["first", "second"]


def test_a_store_is_read_to_its_end_beside_a_recording_on_a_slow_clock(runlens, tmp_path):
    start = time.time_ns() - 3600 * SECOND
    record(tmp_path, running_job("train", ["train-x2b9k"], start))
    fake = FakeLoki([Entry(time.time_ns(), "newest", {"namespace": "team", "pod": "train-x2b9k"})])
    with serving(fake.handler()) as url:
        output = runlens.with_clock("-3h")("logs", "train", "--from", tmp_path, "--log-store", f"loki:{url}")
    assert "newest" in output.stdout


def test_cloud_logging_tells_the_cluster_by_its_nodes(runlens, namespace, tmp_path):
    namespace.apply(job("train"))
    (name,) = pod_names(namespace, 1)
    node = wait_until(lambda: namespace.get(f"pod/{name}")["spec"].get("nodeName"), "a node")
    google = FakeGoogle(tmp_path)
    for cluster, on in [("lab/us-east1/ml", node), ("lab/us-west1/ml", "theirs"), ("lab/us-east1/web", "theirs")]:
        labels = {"compute.googleapis.com/resource_name": on}
        google.entries.append(
            gke_entry(time.time_ns(), namespace.name, "train-0-x2b9k", cluster, cluster, labels=labels)
        )
    with namespace.lab.network(), serving(google.handler()) as google.url:
        flags = ["-n", namespace.name, "--log-store", "cloud-logging", "--cloud-logging-endpoint", google.url]
        output = runlens.inside(namespace.lab)("logs", "train", *flags, "-o", "raw", env=google.environment())
    assert (output.stdout, output.stderr) == ("lab/us-east1/ml\n", "")


def test_history_tells_the_name_of_a_pod_that_nothing_else_does(runlens, control_plane_namespace):
    space = control_plane_namespace
    group = {"kueue.x-k8s.io/pod-group-name": "gang"}
    space.apply(pod("driver", labels=group), pod("helper", labels=group))
    fake = FakeLoki([Entry(time.time_ns(), "bye", {"namespace": space.name, "pod": "helper"})])
    with space.lab.network(), serving(fake.handler()) as url:
        server = runlens.inside(space.lab).serve("-n", space.name, "--log-store", f"loki:{url}")
        wait_until(lambda: server.json("history")["runs"], "the run in history")
        space.kubectl("delete", "pod/helper", "--force")
        wait_until(lambda: "helper" not in server.get("inventory").text, "the pod to go")
        assert [line["message"] for line in server.json("logs", run_id="gang")["records"]] == ["bye"]
