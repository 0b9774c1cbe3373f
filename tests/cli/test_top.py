"""GPU use from a real Prometheus: each maker's metrics, sharing, logins, and replies that are not whole."""

import gzip
import json

import pytest

from harness import scenes as s
from harness import serving
from harness.fake_google import FakeGoogle
from harness.gpu_series import gateway_to, prometheus_of, steady
from harness.recordings import NAMESPACE

HOUR = 3600
START = s.NOW - 4 * HOUR
ODD_NAME = 'odd"} or up{a=~".*|\\'
GIB = 2**30


def card(pod, number=0, **labels):
    return {"namespace": NAMESPACE, "pod": pod, "gpu": str(number), "UUID": f"GPU-{pod[:4]}-{number}"} | labels


def dcgm(labels, start=START, end=s.NOW, util=97, watts=600, mib=1024, mhz=1980, celsius=60):
    values = {"GPU_UTIL": util, "POWER_USAGE": watts, "FB_USED": mib, "SM_CLOCK": mhz, "GPU_TEMP": celsius}
    return steady(labels, start, end, **{f"DCGM_FI_DEV_{name}": value for name, value in values.items()})


def training(name, pods=1, gpus=1, age=4 * HOUR, **spec):
    template = s.template(gpus, **spec)
    status = {"startTime": s.ago(age)}
    return s.ranks(
        s.job(name, pods, spec={"template": template}), [s.running(age)] * pods, spec=template, status=status
    )


def steps(until_ago):
    return b"".join(s.printed(f"step {n}/9000 loss 1.2", at=until_ago + 20 * (130 - n)) for n in range(1, 131))


def then(pod, number, seconds_ago, **state):
    """It trains, and is then in `state`."""
    change = s.NOW - seconds_ago
    return [*dcgm(card(pod, number), end=change), *dcgm(card(pod, number), start=change, **state)]


def mig(instance, active):
    values = {"DEV_GPU_UTIL": 0, "PROF_GR_ENGINE_ACTIVE": active, "DEV_POWER_USAGE": 300, "DEV_FB_USED": 1024}
    return steady(card("mig-0", GPU_I_ID=instance), START, s.NOW, **{f"DCGM_FI_{k}": v for k, v in values.items()})


def tpu(chip):
    labels = {"namespace": NAMESPACE, "pod": "tpu-0", "make": "cloud-tpu", "accelerator_id": f"4711-{chip}"}
    return steady(labels, START, s.NOW, duty_cycle=80, tensorcore_utilization=30, memory_used=GIB)


SPIN = {"util": 100, "watts": 120}
SERIES = [
    *mig("1", 0.5),
    *mig("2", 0.7),
    *tpu(0),
    *tpu(1),
    *steady({"namespace": NAMESPACE, "pod": "tpu-0"}, START, s.NOW, memory_used=5 * GIB),
    *(series for pod in (0, 1) for series in dcgm(card(f"turns-{pod}", vgpu=str(pod)), util=40, watts=200)),
    *steady(card("alias-0"), START, s.NOW, DCGM_FI_DEV_GPU_UTIL_RATIO=85),
    *dcgm(card("blank-0"), util=0x7FFFFFF0, watts=2**47),
    *dcgm(card("stale-0"), end=s.NOW - 20 * 60, util=0),
    *dcgm(card("gap-0"), end=s.NOW - HOUR, util=0),
    *dcgm(card("gap-0"), start=s.NOW - 600, util=0),
    *dcgm(card("brief-0"), util=0),
    (
        "DCGM_FI_PROF_GR_ENGINE_ACTIVE",
        card("brief-0"),
        [(at, 0.02 * (at % 900 < 30)) for at in range(START, s.NOW, 30)],
    ),
    *dcgm(card("half-0")),
    *then("young-0", 0, 50, util=90),
    *dcgm(card(ODD_NAME + "-0"), util=11),
    *dcgm(card("twin-0", cluster="east"), util=20),
    *dcgm(card("twin-0", 1, cluster="west"), util=80),
    *dcgm(card("evaluates-0")),
    *(series for pod in (0, 1) for series in then(f"spins-{pod}", pod, 3 * HOUR, **SPIN)),
    *(series for pod in (0, 1) for series in then(f"serves-{pod}", pod, 3 * HOUR, **SPIN)),
    *then("saves-0", 0, 35 * 60, util=0, watts=120),
    *then("saves-1", 1, 35 * 60, **SPIN),
    *then("hot-0", 0, 900, mhz=1100, celsius=88),
    *dcgm(card("hot-0", 1)),
    *then("blip-0", 0, 240, mhz=1100, celsius=88),
    *dcgm(card("blip-0", 1)),
    *then("capped-0", 0, 900, mhz=1150, watts=700, celsius=75),
    *dcgm(card("capped-0", 1)),
    *(series for name in ("late", "own") for series in dcgm(card(f"{name}-0"))),
    *steady(card("late-0"), s.NOW - 600, s.NOW, DCGM_FI_DEV_XID_ERRORS=79),
    *steady(card("own-0"), s.NOW - 600, s.NOW, DCGM_FI_DEV_XID_ERRORS=31),
    *dcgm(card("early-0")),
    *steady(card("early-0"), START, s.NOW - 3 * HOUR, DCGM_FI_DEV_XID_ERRORS=0),
    *steady(card("early-0"), s.NOW - 3 * HOUR, s.NOW, DCGM_FI_DEV_XID_ERRORS=74),
]
SINGLE = ("alias", "blank", "stale", "gap", "brief", ODD_NAME, "twin", "evaluates", "late", "own", "early")
OBJECTS = [
    *(one for name in SINGLE for one in training(name)),
    *(one for name in ("mig", "tpu", "hot", "blip", "capped") for one in training(name, gpus=2)),
    *(one for name in ("turns", "half", "spins", "saves") for one in training(name, pods=2)),
    *training("serves", pods=2, restartPolicy="Always"),
    *training("young", age=45),
]
LOGS = {f"{o['metadata']['name']}": b"" for o in OBJECTS if o["kind"] == "Pod" and "odd" not in str(o)} | {
    "evaluates-0": steps(3 * HOUR),
    "saves-0": steps(35 * 60) + s.printed("saving a checkpoint", at=35 * 60 - 1),
}


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    with prometheus_of(tmp_path_factory.mktemp("series"), SERIES) as server:
        yield server


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return s.stage(tmp_path_factory.mktemp("scene"), OBJECTS, LOGS)


@pytest.fixture
def ask(runlens, scene, prometheus):
    def asked(*words, of=prometheus):
        return runlens.json(*words, "--from", scene, "--gpu-metrics", f"prometheus:{of.url}")

    return asked


@pytest.mark.parametrize(
    ("name", "utilization", "memory_bytes", "power_watts"),
    [
        pytest.param("mig", 0.6, 2 * GIB, 300, id="MIG slices have their own use, and one card's power"),
        pytest.param("tpu", 0.8, 2 * GIB, None, id="TPU chips, and not another program's memory_used"),
        pytest.param("turns", 0.4, 2 * GIB, 200, id="so have pods that take turns on a card"),
        pytest.param("alias", 0.85, None, None, id="a percentage under the ratio's name"),
        pytest.param("blank", None, GIB, None, id="blank values are unknown"),
        pytest.param("young", 0.9, GIB, 600, id="a young pod, without the samples of its namesake"),
    ],
)
def test_gpu_use(ask, name, utilization, memory_bytes, power_watts):
    use = ask("why", name)["gpu_use"]
    assert (use["utilization"], use["memory_bytes"], use["power_watts"]) == (utilization, memory_bytes, power_watts)


CAUSES = {
    "stale": None,  # Its series ended.
    "gap": None,  # Nothing is known of most of its idle time.
    "brief": None,  # Only the averaging counter sees its short requests.
    "evaluates": None,  # Its log has stopped, and its GPU works.
    "spins": "hung",  # It never printed a step.
    "serves": None,
    "saves": None,
    "hot": "straggler",  # Without throttle bits, which are not among the default metrics.
    "blip": None,
    "capped": None,
    "late": "straggler",  # There was no series before the first Xid.
    "own": None,  # Xid 31 is the program's own fault.
    "early": "straggler",
}


def test_causes_are_the_same_in_why_and_in_the_list(ask):
    assert {name: ask("why", name)["cause"] for name in CAUSES} == CAUSES
    assert {run["name"]: run["cause"] for run in ask("top")["runs"] if run["name"] in CAUSES} == CAUSES


def test_trouble_comes_first_and_then_the_most_unused_gpus(ask):
    top = ask("top")
    names = [run["name"] for run in top["runs"]]
    assert (names[0], set(names[1:4]), set(names[4:6])) == ("spins", {"hot", "late", "early"}, {"turns", "saves"})
    assert top["runs"][-1]["gpu_use"] is None or top["runs"][-1]["gpu_use"]["utilization"] is None
    short = ask("top", "--limit", "1")
    assert (len(short["runs"]), short["totals"]) == (1, top["totals"])
    assert [run["name"] for run in ask("top", "--cause", "hung")["runs"]] == ["spins"]


def test_the_likeliest_to_be_stuck_are_heard_first_and_the_rest_is_said(ask):
    top = ask("top", "--read-logs", "9")
    assert top["runs"][0]["cause"] == "hung"
    assert any("were not read" in error for error in top["errors"])


def test_a_pod_without_series_is_named(ask):
    why = ask("why", "half")
    assert (why["gpu_use"]["devices"], why["errors"]) == (1, ["its GPU use leaves out half-1, for lack of series"])
    assert ask("why", "stale")["gpu_use"] is None


def test_a_name_is_only_text_in_a_query(ask):
    (odd,) = ask("top", "--search", "odd")["runs"]
    assert (odd["name"], odd["gpu_use"]["utilization"]) == (ODD_NAME, 0.11)


def test_a_selector_keeps_another_clusters_series_out(ask):
    assert ask("why", "twin", "--prometheus-selector", "cluster=west")["gpu_use"]["utilization"] == 0.8


def test_the_number_of_queries_does_not_grow_with_the_runs(runlens, prometheus, tmp_path):
    counts = []
    for runs in (1, 400):
        objects = [one for n in range(runs) for one in training(f"{n}-a-name-of-some-length")] + training("alias")
        with gateway_to(prometheus) as gateway:
            folder = s.stage(tmp_path / str(runs), objects)
            top = runlens.json("top", "--from", folder, "--gpu-metrics", f"prometheus:{gateway.url}")
        assert top["runs"][0]["gpu_use"]["utilization"] == 0.85
        counts.append(len(gateway.queries))
    assert counts[0] == counts[1] < 10


@pytest.mark.parametrize("extra", [{"warnings": ["store 10.0.0.7 is down"]}, {"isPartial": True}])
def test_a_partial_reply_says_so_also_in_a_snapshot(runlens, ask, scene, prometheus, extra, tmp_path):
    with gateway_to(prometheus, extra=extra) as gateway:
        why = ask("why", "mig", of=gateway)
        runlens("snapshot", tmp_path / "saved", "mig", "--from", scene, "--gpu-metrics", f"prometheus:{gateway.url}")
    assert why["gpu_use"] and len(why["errors"]) == 1 and "are partial" in why["errors"][0]
    assert runlens.json("why", "mig", "--from", tmp_path / "saved")["errors"][-1:] == why["errors"]


@pytest.mark.parametrize(
    ("refusal", "said"),
    [
        ((401, "no org id"), "--prometheus-tenant"),
        ((422, '{"status":"error","error":"too many samples"}'), "HTTP 422: too many samples"),
        ((200, "<html>"), "is this Prometheus's base URL?"),
    ],
)
def test_a_store_that_fails_is_named_and_the_rest_is_answered(ask, prometheus, refusal, said):
    with gateway_to(prometheus, refusal=refusal) as gateway:
        why, top = ask("why", "hot", of=gateway), ask("top", of=gateway)
    assert (why["cause"], why["gpu_use"], top["totals"]["utilization"]) == (None, None, None)
    assert said in why["errors"][0] and said in top["errors"][0]


def test_it_sends_the_tenant_and_the_login(ask, prometheus, tmp_path):
    (tmp_path / "secret").write_text("sesame\n")
    logins = {
        "Bearer sesame": ["--prometheus-token-file", tmp_path / "secret"],
        "Basic bWU6c2VzYW1l": ["--prometheus-user", "me", "--prometheus-password-file", tmp_path / "secret"],
    }
    for header, flags in logins.items():
        with gateway_to(prometheus) as gateway:
            assert ask("why", "mig", "--prometheus-tenant", "ml", *flags, of=gateway)["errors"] == []
        sent = {(h["Authorization"], h["X-Scope-OrgID"], h["THANOS-TENANT"]) for h in gateway.headers}
        assert sent == {(header, "ml", "ml")}


def test_it_logs_in_to_google(runlens, scene, prometheus, tmp_path):
    google = FakeGoogle(tmp_path)
    with serving(google.handler()) as google.url, gateway_to(prometheus) as gateway:
        flags = ["--gpu-metrics", f"prometheus:{gateway.url}", "--prometheus-google"]
        assert runlens.json("why", "mig", "--from", scene, *flags, env=google.environment())["errors"] == []
    assert {headers["Authorization"].removeprefix("Bearer ") for headers in gateway.headers} == set(google.scopes)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--gpu-metrics", "dcgm"], "must be exporters"),
        (["--gpu-metrics", "prometheus:nowhere"], "give Prometheus's base URL"),
        (["--gpu-metrics", "prometheus:http://127.0.0.1:9", "--prometheus-selector", "a!=b"], "LABEL=VALUE"),
        (["--idle-after", "0"], "at least 1s"),
        (["-w", "--interval", "soon"], "--interval"),
    ],
)
def test_bad_settings_are_named(runlens, scene, flags, said):
    assert said in runlens("top", "--from", scene, *flags, code=2).stderr


def test_without_series_only_top_mentions_them(runlens, scene):
    why = runlens.json("why", "hot", "--from", scene)
    assert (why["gpu_use"], why["errors"]) == (None, [])
    top = runlens("top", "--from", scene)
    assert "whose use is not known" in top.stdout and "has no GPU series" in top.stderr


def test_saved_series_open_as_people_save_them_and_a_damaged_file_is_named(runlens, scene, prometheus, tmp_path):
    saved = tmp_path / "saved"
    runlens("snapshot", saved, "hot", "--from", scene, "--gpu-metrics", f"prometheus:{prometheus.url}")
    text, want = (saved / "gpu-series.json").read_text(), runlens.json("why", "hot", "--from", saved)
    assert want["cause"] == "straggler" and {device["pod"] for device in json.loads(text)["devices"]} == {"hot-0"}
    for variant in (
        text.encode("utf-16"),
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        gzip.compress(text.encode()),
    ):
        (saved / "gpu-series.json").write_bytes(variant)
        assert runlens.json("why", "hot", "--from", saved) == want
    for damaged, said in ((text[:-90], "gpu-series.json"), (text.replace('"version":1', '"version":2'), "newer")):
        (saved / "gpu-series.json").write_text(damaged)
        assert said in runlens.json("why", "hot", "--from", saved)["errors"][-1]
    runlens("snapshot", saved, "hot", "--from", scene)
    assert not (saved / "gpu-series.json").exists()
