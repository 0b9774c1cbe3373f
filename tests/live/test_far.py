"""What a command costs behind a slow link, in round trips, and that the cache behind that changes no answer."""

import json
import re
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_until
from harness.builders import schemaless_crd
from harness.far_cluster import HOME, VERDICTS, install, install_operators, served_kinds, start_runs
from harness.far_link import far_link, write_far_kubeconfig
from harness.rbac import enrol

RAY = "ray.io"


@pytest.fixture(scope="module")
def lab(start_lab):
    with start_lab(nodes=1) as started:
        install_operators(started)
        start_runs(started)
        yield started


@pytest.fixture
def link(lab):
    with far_link(lab, round_trip=0) as opened:
        yield opened


@pytest.fixture
def admin(runlens, link, tmp_path):
    return runlens.with_env(KUBECONFIG=write_far_kubeconfig(tmp_path / "admin", {"east": link}, HOME))


@pytest.fixture(scope="module")
def tenants_token(lab):
    rule = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["list", "get"]}
    return enrol(lab, "tenant", HOME, at_home=[rule])["Authorization"].removeprefix("Bearer ")


@pytest.fixture
def tenant(runlens, link, tenants_token, tmp_path):
    """With the admin's home, server and user name, so that the two share a cache file."""
    user = {"token": tenants_token}
    return runlens.with_env(KUBECONFIG=write_far_kubeconfig(tmp_path / "tenant", {"east": link}, HOME, user))


def gist(program, *args):
    """An answer, less what moves with the time."""
    answer = program.json(*args)
    if "runs" in answer:
        return answer["errors"], answer["gpus"], {r["run_id"]: (r["lifecycle"], r["cause"]) for r in answer["runs"]}
    told = json.dumps([answer[key] for key in ("summary", "evidence", "next_steps")])
    words = re.findall(r"[a-z]{4,}", told) if answer["lifecycle"] == "waiting" else None
    return answer["errors"], answer["lifecycle"], answer["cause"], answer["culprit"], words


def without_cache(program):
    return program.with_env(XDG_CACHE_HOME="/dev/null")


def cache_files(program):
    return sorted((program.home / ".cache/runlens/clusters").iterdir())


def check_round_trips(link, program, args, most, connections=1):
    """A stall of this machine can only add to the count, so the least of a few tries is the true one."""
    link.round_trip = 0.25
    counts = []
    while len(counts) < 4 and min(counts, default=most + 1) > most:
        traffic = link.measure(lambda: program(*args))
        counts.append(traffic.round_trips)
    link.round_trip = 0
    assert min(counts) <= most
    assert traffic.connections <= connections


# TCP and TLS take two. `kubectl get pods` takes 3 in all, and `kubectl describe job` 5.
QUESTIONS = [
    (("runs",), 3),
    (("runs", "-A"), 3),
    (("why", "crash"), 4),
    (("why", "train"), 4),
    (("why", "unplaced"), 4),
    (("why", "queued"), 4),
]


@pytest.mark.parametrize(
    ("args", "most"), QUESTIONS, ids=lambda value: "-".join(value) if isinstance(value, tuple) else ""
)
@pytest.mark.parametrize("user", ["admin", "tenant"])
def test_a_second_command_takes_few_round_trips(request, link, user, args, most):
    program = request.getfixturevalue(user)
    first = gist(program, *args)
    # Where all namespaces are forbidden, GPU exporters are looked for once more, in their usual ones.
    check_round_trips(link, program, args, most + ((user, args) == ("tenant", ("why", "train"))))
    assert gist(program, *args) == first


def test_the_verdicts_are_right(admin):
    for name, verdict in VERDICTS.items():
        assert gist(admin, "why", name)[:3] == ([], *verdict)


def test_a_first_command_waits_only_for_discovery(link, admin):
    check_round_trips(link, without_cache(admin), ("runs", "--lifecycle", "active"), 4, connections=3)


def test_a_history_adds_one_round_trip_to_a_wait(link, admin):
    server = admin.serve()
    wait_until(lambda: server.json("history")["runs"], "the first records")
    admin.close()
    admin("why", "queued")
    check_round_trips(link, admin, ("why", "queued"), 5)


def test_what_another_user_needed_shows_in_no_answer(admin, tenant):
    for args in (("runs",), ("why", "train"), ("why", "crash"), ("why", "queued")):
        admin("why", "queued")
        admin("why", "unplaced")
        assert gist(tenant, *args) == gist(without_cache(tenant), *args)
        assert gist(admin, *args) == gist(without_cache(admin), *args)
    assert len(cache_files(admin)) == 1


def test_a_kind_is_seen_as_soon_as_it_comes_changes_or_goes(lab, admin):
    def ray_jobs():
        errors, _, runs = gist(admin, "runs")
        assert errors == []
        return [run_id for run_id in runs if "/rayjob/" in run_id]

    def await_end_of(version):
        wait_until(lambda: (RAY, version, "rayjobs") not in served_kinds(lab), f"the end of {version}")

    def remove():
        lab.kubectl("delete", "crd", f"rayjobs.{RAY}")
        await_end_of("v1")

    remove()
    assert ray_jobs() == []

    install(lab, schemaless_crd(RAY, "RayJob", versions=("v1alpha1",)))
    lab.apply({"apiVersion": f"{RAY}/v1alpha1", "kind": "RayJob", "metadata": {"name": "tune"}}, namespace=HOME)
    assert ray_jobs() == [f"{HOME}/rayjob/tune"]

    upgraded = schemaless_crd(RAY, "RayJob", versions=("v1", "v1alpha1"))
    upgraded["spec"]["versions"][1]["served"] = False
    install(lab, upgraded)
    await_end_of("v1alpha1")
    assert ray_jobs() == [f"{HOME}/rayjob/tune"]

    remove()
    assert ray_jobs() == []
    install_operators(lab)


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda text: text[: len(text) // 2], id="cut"),
        pytest.param(lambda text: b"\0\xff" * 50, id="binary"),
        pytest.param(lambda text: text.replace(b'"workloads"', b'"workloadz"'), id="a kind is lost"),
    ],
)
def test_a_damaged_cache_is_replaced(admin, damage):
    answer = gist(admin, "runs")
    (file,) = cache_files(admin)
    file.write_bytes(damage(file.read_bytes()))
    assert admin("runs").stderr == ""
    assert gist(admin, "runs") == answer
    assert '"workloads"' in file.read_text()


def test_the_cache_of_another_cluster_does_no_harm(link, admin, control_plane, tmp_path):
    with far_link(control_plane, round_trip=0) as other_link:
        other = admin.with_env(KUBECONFIG=write_far_kubeconfig(tmp_path / "other", {"east": other_link}, "default"))
        answers = gist(admin, "why", "queued"), gist(other, "runs")
        first, second = cache_files(admin)
        swapped = second.read_text(), first.read_text()
        first.write_text(swapped[0])
        second.write_text(swapped[1])
        assert (gist(admin, "why", "queued"), gist(other, "runs")) == answers


def test_commands_share_a_cache_that_holds_no_secret(tenant, tenants_token):
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: gist(tenant, "why", "queued"), range(4)))
    assert answers == [gist(without_cache(tenant), "why", "queued")] * 4
    (file,) = cache_files(tenant)
    assert stat.S_IMODE(file.parent.stat().st_mode) == 0o700
    text = json.dumps(json.loads(file.read_text()))
    assert not any(word in text for word in (tenants_token, "127.0.0.1", "tenant", "queued"))
