"""Fixtures for tests/cli (no root, loopback only) and tests/live (the lab). A lab starts when a test first needs it."""

import itertools
import re
import signal
import threading
from contextlib import closing, contextmanager, suppress

import pytest

from harness import Lab, Namespace, Runlens
from harness.interface import Interface
from harness.lab import why_no_lab
from harness.needs import unavailable
from harness.stores import SqliteStore, running_postgres

namespace_numbers = itertools.count(1)


def pytest_configure():
    # As for Ctrl-C, so that fixtures end what they started.
    # A worker of xdist now and then starts on another thread, which may set no handler.
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Under `-n N --dist loadgroup`, each lab's tests share one worker, so the labs run side by side."""
    if not config.pluginmanager.hasplugin("xdist"):
        return
    for item in items:
        lab = next((name for name in ("cluster", "nomad", "control_plane") if name in item.fixturenames), None)
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(lab or item.nodeid.partition("::")[0]))


@pytest.fixture
def runlens(tmp_path_factory):
    """The binary, with an empty home and no source. `runlens.inside(lab)` points it at a lab."""
    with closing(Runlens(tmp_path_factory.mktemp("home"))) as program:
        yield program


@pytest.fixture(scope="module")
def module_runlens(tmp_path_factory):
    """The same, for a module's own fixtures, such as one server that all its tests ask."""
    with closing(Runlens(tmp_path_factory.mktemp("home"))) as program:
        yield program


@pytest.fixture(scope="module")
def interface(module_runlens):
    """The program's public names, and a server of the demo."""
    return Interface(module_runlens, module_runlens.serve("--demo"))


@pytest.fixture(scope="session")
def start_lab():
    """For a test that would spoil a shared lab: `with start_lab(nodes=0) as lab`."""
    if reason := why_no_lab():
        unavailable(reason)
    return Lab.started


@pytest.fixture(scope="session")
def cluster(start_lab):
    """A lab with the nodes gpu-1 and gpu-2, of 8 GPUs each. Tests leave its nodes as they found them."""
    with start_lab(nodes=2) as lab:
        yield lab


@pytest.fixture(scope="session")
def control_plane(start_lab):
    """A lab with only an API server, so a test writes each status itself."""
    with start_lab(nodes=0) as lab:
        yield lab


@pytest.fixture(scope="session")
def nomad(control_plane):
    """A lab with a one-node Nomad agent. `runlens.inside(nomad)` sees only Nomad."""
    return control_plane.start_nomad()


@contextmanager
def fresh_namespace(lab, test_name, has_kubelets):
    words = re.sub(r"[^a-z0-9]+", "-", test_name.lower().removeprefix("test_"))[:30].strip("-")
    space = Namespace(lab, f"{words}-{next(namespace_numbers)}")
    lab.kubectl("create", "namespace", space.name)
    yield space
    # Deleting a namespace takes a while, and the next test needs the GPUs now.
    running = ("pods", "--field-selector", "status.phase=Running")
    space.kubectl("delete", "jobs,deployments,replicasets,statefulsets", "--all", "--wait=false")
    if has_kubelets and "nvidia.com/gpu" in space.kubectl("get", *running, "-o", "json"):
        with suppress(AssertionError):  # A kubelet refuses new pods until it has itself ended the old ones.
            space.kubectl("delete", *running, "--now", "--timeout=20s")
    space.kubectl("delete", "pods", "--all", "--force", "--wait=false")
    lab.kubectl("delete", "namespace", space.name, "--wait=false")


@pytest.fixture
def namespace(cluster, request):
    """An empty namespace of `cluster`."""
    with fresh_namespace(cluster, request.node.name, has_kubelets=True) as space:
        yield space


@pytest.fixture
def control_plane_namespace(control_plane, request):
    """An empty namespace of `control_plane`."""
    with fresh_namespace(control_plane, request.node.name, has_kubelets=False) as space:
        yield space


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    """An empty history, of each kind in turn."""
    if request.param == "sqlite":
        return SqliteStore(tmp_path / "history.db")
    return request.getfixturevalue("postgres").new_store()
