"""Each cluster has a past of its own. Every lab is at https://127.0.0.1:6443, in a network of its own."""

import json
import time
from dataclasses import replace

import pytest

from harness import Namespace, job, pod, wait_until
from harness.kubeconfig import write_kubeconfig
from harness.nomad import Nomad, batch
from harness.past import await_recorded, contents, recorded, turn_into_version_1
from harness.rbac import RUNS, enrol
from harness.relay import relaying
from harness.stores import SqliteStore

GET_NAMESPACE = {"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get"]}
JOBS = {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["list", "watch"]}
SERVICE_ACCOUNT = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}
PODS = RUNS | {"verbs": ["list", "watch"]}


@pytest.fixture(scope="module")
def other(start_lab):
    with start_lab(nodes=0) as lab:
        yield lab


@pytest.fixture
def spaces(control_plane_namespace, other):
    """Namespaces of one name in two clusters, with the Jobs `first` and `second`."""
    twin = Namespace(other, control_plane_namespace.name)
    other.kubectl("create", "namespace", twin.name)
    control_plane_namespace.apply(job("first"))
    twin.apply(job("second"))
    return control_plane_namespace, twin


def files(runlens):
    return sorted((runlens.home / ".local/state/runlens").glob("*.db"))


def listed(runlens, space, *flags):
    runs = runlens.json("history", "-n", space.name, *flags)["runs"]
    return {run["name"]: run["deleted_at"] is not None for run in runs}


def serve_once(runlens, space, *flags):
    server = runlens.serve("-n", space.name, *flags)
    await_recorded(server)
    wait_until(lambda: server.json("history")["recorded_since"], "a whole look")
    assert server.process.stop() == 0


def serve_after_a_gap(runlens, space):
    time.sleep(1)  # Gaps are in whole seconds.
    start = int(time.time())
    server = runlens.serve("-n", space.name)
    wait_until(lambda: any(gap["to"] >= start for gap in server.json("history")["gaps"]), "a whole look")
    assert server.process.stop() == 0


def as_tenant(runlens, space, rules, name="tenant", **cluster):
    """A user who may read nothing outside `space`."""
    token = enrol(space.lab, name, space.name, rules)["Authorization"].split()[1]
    cluster = {"server": "https://127.0.0.1:6443", "certificate-authority": str(space.lab.pki / "ca.crt")} | cluster
    path = runlens.home / f"{space.lab.folder.parent.name}-{name}"
    return runlens.inside(space.lab).with_env(KUBECONFIG=write_kubeconfig(path, cluster, {"token": token}, space.name))


@pytest.mark.parametrize("rights", ["all", "one namespace"])
def test_two_clusters_at_one_address_keep_their_own_pasts(runlens, spaces, rights):
    here, there = spaces
    one, two = (runlens.inside(s.lab) if rights == "all" else as_tenant(runlens, s, [PODS, JOBS]) for s in spaces)
    serve_once(one, here)
    assert "there is no history" in two("history", code=2).stderr
    assert not two("why", "first", "-n", here.name, code=2).stdout
    serve_once(two, there)
    assert (listed(one, here), listed(two, there)) == ({"first": False}, {"second": False})

    here.kubectl("delete", "job", "first")
    serve_once(one, here)
    assert len(files(runlens)) == 2
    # In each other's network, their kubeconfigs lead to a server that they do not trust.
    with_none_in_reach = [replace(one, lab=there.lab), replace(two, lab=here.lab)]
    assert [listed(user, here) for user in with_none_in_reach] == [{"first": True}, {"second": False}]
    assert "from history alone" in with_none_in_reach[0].json("why", "first", "-n", here.name)["errors"][0]


def test_one_cluster_has_one_past_whatever_the_address_the_rights_and_the_authority(runlens, spaces, tmp_path):
    here, there = spaces
    admin = runlens.inside(here.lab)
    serve_once(as_tenant(runlens, here, [PODS, JOBS]), here)
    bundle = tmp_path / "rotated.crt"
    bundle.write_text((there.lab.pki / "ca.crt").read_text() + (here.lab.pki / "ca.crt").read_text())
    with relaying(here.lab, 6443) as address:
        elsewhere = {"server": f"https://{address}", "tls-server-name": "127.0.0.1"}
        for user in (
            admin,
            as_tenant(runlens, here, [PODS, JOBS, GET_NAMESPACE], "moved", **elsewhere),
            as_tenant(runlens, here, [PODS, JOBS], "rotated", **{"certificate-authority": str(bundle)}),
            as_tenant(runlens, here, [PODS], "blind-to-jobs"),
        ):
            serve_after_a_gap(user, here)
            assert listed(user, here) == {"first": False}
    assert len(files(runlens)) == 1


@pytest.mark.parametrize("version", [1, 2])
def test_a_named_history_is_not_the_wrong_clusters_to_write_or_show(runlens, spaces, store, version):
    here, there = spaces
    one, two = (runlens.inside(space.lab).with_env(RUNLENS_HISTORY=store.location) for space in spaces)
    serve_once(one, here)
    if version == 1:
        turn_into_version_1(store)
    before = contents(store)

    server = two.serve("-n", there.name)
    assert "is of another cluster" in wait_until(lambda: server.json("runs")["errors"], "the refusal")[0]
    assert [server.get(route).status for route in ("history", "usage")] == [503, 503]
    assert server.get("why", run_id="first").status == 404
    server.process.stop()
    assert "is of another cluster" in two("history", code=2).stderr
    asked_for = two.json("history", "-n", here.name, "--history", store.location)
    assert len(asked_for["runs"]) == 1 and "is of another cluster" in asked_for["errors"][0]
    assert contents(store) == before

    serve_once(one, here)
    assert listed(one, here) == {"first": False} and store.sql("SELECT * FROM runlens_marks")


@pytest.mark.parametrize("runs", ["still there", "long gone"])
def test_a_default_file_of_version_1_goes_whole_to_its_own_cluster(runlens, spaces, runs):
    here, there = spaces
    one, two = (runlens.inside(space.lab) for space in spaces)
    here.apply(job("deleted"))
    serve_once(one, here)
    here.kubectl("delete", "job", "deleted", *(["first"] if runs == "long gone" else []))
    serve_once(one, here)
    want = listed(one, here)
    (file,) = files(runlens)
    turn_into_version_1(SqliteStore(file))
    old = SqliteStore(file.rename(file.with_name("history-127.0.0.1-6443.db")))
    if runs == "long gone":
        # A pod that was there while the file was being written, and that it lacks.
        there.apply(SERVICE_ACCOUNT, pod("witness"))
        old.sql("UPDATE runlens_watches SET ended_at = ended_at + 60")
    before = contents(old)

    assert "there is no history" in two("history", "-A", code=2).stderr
    serve_once(two, there)
    assert "deleted" not in listed(two, there) and listed(one, here) == want and contents(old) == before
    serve_once(one, here)
    assert listed(one, here) == want and old.sql("SELECT * FROM runlens_marks") and len(files(runlens)) == 2


def test_a_tunnel_that_is_turned_to_another_cluster_spoils_nothing(runlens, spaces, tmp_path):
    here, there = spaces
    link = tmp_path / "tunnel"
    link.symlink_to(tmp_path / "one")

    def proxy(space, name):
        process = space.lab.start("kubectl", "proxy", "--accept-hosts=.*", f"--unix-socket={tmp_path / name}")
        wait_until((tmp_path / name).exists, "the proxy")
        return process

    with proxy(here, "one") as first, proxy(there, "two"), relaying(here.lab, link) as address:
        config = write_kubeconfig(tmp_path / "config", {"server": f"http://{address}"})
        user = runlens.inside(here.lab).with_env(KUBECONFIG=config)
        server = user.serve("-n", here.name)
        recorded(server, "first")
        link.unlink()
        link.symlink_to(tmp_path / "two")
        first.stop()
        there.apply(job("third"))
        wait_until(lambda: "another cluster now answers" in str(server.json("runs")["errors"]), "the change")
        assert server.get("history").status == 503
        server.process.stop()
        serve_once(user, there)
        assert listed(user, there) == {"second": False, "third": False}
    assert listed(runlens.inside(here.lab), here) == {"first": False}


def test_two_nomads_at_one_address_keep_their_own_pasts(runlens, nomad, other):
    labs = {"of-one": nomad, "of-two": other.start_nomad()}
    for name, lab in labs.items():
        Nomad(lab).submit(batch(name, "true"))
        server = runlens.inside(lab).serve()
        recorded(server, name, final=True)
        server.process.stop()
        lab.run("nomad", "job", "stop", "-purge", "-detach", name)
    labs["of-two"].run("nomad", "operator", "root", "keyring", "rotate", "-now")
    for name, lab in labs.items():
        runs = json.dumps(runlens.inside(lab).json("history")["runs"])
        assert [known for known in labs if known in runs] == [name]
    assert len(files(runlens)) == 2
