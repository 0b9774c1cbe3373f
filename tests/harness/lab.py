"""A lab (tests/lab/README.md) as a Python object."""

import ctypes
import json
import os
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from harness.builders import Json, kueue_crds
from harness.paths import ROOT, TOOLS, find_program, search_path
from harness.process import Process

SCRIPTS = ROOT / "tests/lab"
NOMAD_ADDRESS = "http://127.0.0.1:4646"
PROGRAMS = ("etcd", "kube-apiserver", "kubectl", "kubelet", "containerd", "runc", "busybox", "nomad", "ip", "jq")
CLONE_NEWNET = 0x40000000


def why_no_lab() -> str | None:
    """What keeps this machine from starting a lab, if anything."""
    if os.geteuid() != 0:
        return "the lab needs root"
    if missing := [name for name in PROGRAMS if not find_program(name)]:
        return f"the lab needs {', '.join(missing)}: install micromamba, and run scripts/setup lab"
    if subprocess.run(["unshare", "--net", "--mount", "true"], capture_output=True).returncode != 0:
        return "the lab needs the right to make namespaces"
    return None


def _join_network(descriptor: int) -> None:
    if ctypes.CDLL(None, use_errno=True).setns(descriptor, CLONE_NEWNET) != 0:
        raise OSError(ctypes.get_errno(), "join a network namespace")


@dataclass
class Lab:
    """A running lab. `Lab.started()` makes one; `Lab(folder)` uses one that is up already."""

    folder: Path
    uses_nomad: bool = False
    settings: dict[str, str] = field(default_factory=dict)

    @staticmethod
    @contextmanager
    def started(nodes: int = 2, gpus: int = 8, gates: tuple[str, ...] = ()) -> Iterator["Lab"]:
        # A short path, because the kubelet keeps sockets under it.
        parent = Path(tempfile.mkdtemp(prefix="runlens-lab-"))
        lab = Lab(parent / "lab", settings={"NODES": str(nodes), "GPUS": str(gpus)})
        # A gate is switched on unless it has a value.
        lab.settings["GATES"] = ",".join(gate if "=" in gate else f"{gate}=true" for gate in gates)
        # Its stdin closes however this process ends, so not even SIGKILL leaves a lab running.
        guard = subprocess.Popen(
            ["sh", "-c", 'cat; "$0" down; rm -rf "$1"', SCRIPTS / "lab", parent],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=lab.environment(),
            start_new_session=True,
        )
        try:
            lab._boot()
            yield lab
        finally:
            guard.communicate()
            shutil.rmtree(parent, ignore_errors=True)

    def _boot(self) -> None:
        """Tries twice: a boot fails now and then, before runlens has had any part in it."""
        try:
            self.control("up")
        except AssertionError as error:
            warnings.warn(f"starting a lab again after this: {error}", stacklevel=1)
            self.control("down")
            self.control("up")

    @property
    def kubeconfig(self) -> Path:
        return self.folder / "kubeconfig"

    @property
    def pki(self) -> Path:
        return self.folder / "pki"

    @property
    def source(self) -> dict[str, str]:
        """The variables that point a client at this lab."""
        return {"NOMAD_ADDR": NOMAD_ADDRESS} if self.uses_nomad else {"KUBECONFIG": str(self.kubeconfig)}

    def environment(self) -> dict[str, str]:
        places = {"HOME": str(self.folder.parent), "LAB_DIR": str(self.folder), "RUNLENS_TOOLS": str(TOOLS)}
        return {"PATH": search_path(), "KUBECONFIG": str(self.kubeconfig), **places, **self.settings, **self.source}

    @contextmanager
    def network(self) -> Iterator[None]:
        """Puts this thread in the lab's network. Sockets, threads and processes made in the block stay there."""
        holder = (self.folder / "holder.pid").read_text().strip()
        with open("/proc/thread-self/ns/net") as before, open(f"/proc/{holder}/ns/net") as inside:
            _join_network(inside.fileno())
            try:
                yield
            finally:
                _join_network(before.fileno())

    def control(self, *args: str | Path) -> str:
        """Runs the `lab` script."""
        return self._run([SCRIPTS / "lab", *args], "", timeout=1200)

    def run(self, *command: str | Path, stdin: str = "", timeout: float = 180) -> str:
        """The stdout of a command that must succeed in the lab's network."""
        with self.network():
            return self._run(list(command), stdin, timeout)

    def start(self, *command: str | Path) -> Process:
        """Starts a program in the lab's network. Use it in a `with` block."""
        with self.network():
            return Process(command, self.environment())

    def kubectl(self, *args: str | Path, stdin: str = "") -> str:
        return self.run("kubectl", *args, stdin=stdin)

    def apply(self, *objects: Json, namespace: str | None = None) -> None:
        items = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        self.kubectl("apply", "--server-side", "-f", "-", *(["-n", namespace] if namespace else []), stdin=items)

    def get(self, *args: str) -> Any:
        return json.loads(self.kubectl("get", *args, "-o", "json"))

    def set_status(self, *target: str, status: Json) -> None:
        """Merges `status` into an object, as its controller would: `set_status("pod/a", "-n", ns, status=...)`."""
        self.kubectl("patch", *target, "--subresource=status", "--type=merge", "-p", json.dumps({"status": status}))

    def install_kueue_crds(self, versions: tuple[str, ...] = ("v1beta2",)) -> None:
        """Kueue's kinds with no schema and no controller. The first version is the stored one."""
        crds = kueue_crds(versions)
        self.apply(*crds)
        self.kubectl("wait", "--for=condition=Established", *(f"crd/{crd['metadata']['name']}" for crd in crds))

    def restart_apiserver(self, down_seconds: float = 1) -> None:
        """Kills the API server, and returns when a new one is ready."""
        self.control("restart-apiserver", str(down_seconds))

    def start_nomad(self) -> "Lab":
        """Adds a Nomad agent, and returns a view of this lab that points clients at it instead of Kubernetes."""
        self.control("nomad")
        return replace(self, uses_nomad=True)

    def _run(self, command: list[str | Path], stdin: str, timeout: float) -> str:
        with Process(command, self.environment(), stdin) as process:
            assert process.wait(timeout) == 0, str(process)
            return process.stdout


@dataclass
class Namespace:
    """One namespace of a lab. It formats as its name."""

    lab: Lab
    name: str

    def kubectl(self, *args: str | Path, stdin: str = "") -> str:
        return self.lab.kubectl("-n", self.name, *args, stdin=stdin)

    def apply(self, *objects: Json) -> None:
        self.lab.apply(*objects, namespace=self.name)

    def get(self, *args: str) -> Any:
        return self.lab.get("-n", self.name, *args)

    def __str__(self) -> str:
        return self.name
