"""A snapshot that goes wrong leaves the earlier one whole."""

import json
import resource
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest

from harness import serving
from harness.kubeconfig import write_kubeconfig
from harness.paths import BINARY
from harness.recordings import SECOND, rfc3339, running_pod

START = 1_767_607_200 * SECOND
CUT, STALL = "cut", "stall"


@pytest.fixture
def api(tmp_path):
    """An API server with one pod. `faults` maps the last part of a path to a status, CUT or STALL."""
    state = SimpleNamespace(faults={}, stalled=threading.Event())

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.partition("?")[0].rpartition("/")[2]
            fault = state.faults.get(name)
            if fault == STALL:
                state.stalled.set()
                self.rfile.read(1)
                return
            items = [running_pod("train", START)] if name == "pods" else []
            listed = {"kind": "List", "metadata": {"resourceVersion": "1"}, "items": items}
            if name == "apis":
                listed = {"kind": "APIGroupList", "groups": []}
            body = f"{rfc3339(START)} step 1\n" if name == "log" else json.dumps(listed)
            if isinstance(fault, int):
                body = json.dumps({"kind": "Status", "code": fault, "message": "refused: password=hunter2"})
            self.send_response(fault if isinstance(fault, int) else 200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2 if fault == CUT else None].encode())

    with serving(Handler) as url:
        state.flags = ("-A", "--kubeconfig", write_kubeconfig(tmp_path / "kubeconfig", {"server": url}))
        yield state


@pytest.fixture
def kept(runlens, tmp_path):
    runlens("snapshot", tmp_path / "snapshots/kept", "--demo")
    return tmp_path / "snapshots/kept"


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def run_names(runlens, folder):
    return [run["name"] for run in runlens.json("runs", "-A", "--from", folder)["runs"]]


@pytest.mark.parametrize(
    ("read", "fault"),
    [("pods", CUT), ("pods", 500), ("apis", 500), ("nodes", CUT), ("events", 401), ("log", CUT), ("log", 500)],
)
def test_a_failed_read_replaces_nothing(runlens, api, kept, read, fault):
    before = contents(kept.parent)
    api.faults[read] = fault
    assert "saved " not in runlens("snapshot", kept, *api.flags, code=4).stderr
    assert contents(kept.parent) == before


@pytest.mark.parametrize(("read", "status"), [("nodes", 403), ("log", 403), ("log", 404), ("log", 400)])
def test_what_is_forbidden_or_gone_is_no_failure(runlens, api, kept, read, status):
    api.faults[read] = status
    assert "warning" in runlens("snapshot", kept, *api.flags).stderr
    assert run_names(runlens, kept) == ["train"]


def test_a_new_folder_gets_the_rest_unless_pods_failed(runlens, api, tmp_path):
    api.faults = {"pods": CUT}
    runlens("snapshot", tmp_path / "new", *api.flags, code=4)
    assert not (tmp_path / "new").exists()

    api.faults = {"nodes": 500}
    assert "incomplete: could not read nodes" in runlens("snapshot", tmp_path / "new", *api.flags, code=4).stderr
    assert run_names(runlens, tmp_path / "new") == ["train"]
    assert "nodes" in runlens.json("inventory", "--from", tmp_path / "new")["errors"][0]
    assert "hunter2" not in (tmp_path / "new/snapshot.json").read_text()


@pytest.mark.parametrize("is_new", [False, True])
def test_a_killed_snapshot_harms_neither_the_earlier_nor_the_next(runlens, api, kept, is_new):
    folder = kept.parent / "new" if is_new else kept
    before = contents(folder)
    api.faults["log"] = STALL
    with subprocess.Popen([BINARY, "snapshot", folder, *api.flags], env=runlens.environment()) as writer:
        try:
            assert api.stalled.wait(60)
            assert "another snapshot" in runlens("snapshot", folder, "--demo", code=4).stderr
        finally:
            writer.kill()
    assert {name: data for name, data in contents(folder).items() if not name.startswith(".draft")} == before

    api.faults.clear()
    runlens("snapshot", folder, *api.flags)
    assert sorted(path.name for path in folder.iterdir()) == ["cluster.json", "logs", "snapshot.json"]
    assert run_names(runlens, folder) == ["train"]


def test_a_file_that_cannot_be_written_replaces_nothing(runlens, kept):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    before = contents(kept.parent)
    command = [BINARY, "snapshot", kept, "--demo"]
    done = subprocess.run(command, env=runlens.environment(), preexec_fn=limit_files, capture_output=True, text=True)
    assert (done.returncode, "file too large" in done.stderr) == (2, True)
    assert contents(kept.parent) == before


@pytest.mark.parametrize("place", ["alone", "with notes", "through a link", "working directory"])
def test_the_folder_keeps_its_mode_and_other_files(runlens, api, kept, tmp_path, place):
    kept.chmod(0o710)
    inode = kept.stat().st_ino
    (tmp_path / "link").symlink_to(kept)
    notes = ["notes.txt"] if place == "with notes" else []
    for name in notes:
        (kept / name).write_text("mine")
    named = {"through a link": tmp_path / "link", "working directory": "."}.get(place, kept)
    cwd = kept if named == "." else tmp_path
    subprocess.run([BINARY, "snapshot", named, *api.flags], env=runlens.environment(), cwd=cwd, check=True)
    files = [name for name, data in contents(kept).items() if data]
    assert sorted(path.rpartition("/")[2] for path in files) == ["cluster.json", "main.log", *notes, "snapshot.json"]
    assert (kept.stat().st_mode & 0o777, list(kept.parent.iterdir())) == (0o710, [kept])
    assert named != "." or kept.stat().st_ino == inode
