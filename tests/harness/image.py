"""An image of the binary under test, made without a container engine."""

import hashlib
import json
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path

from harness.lab import Lab
from harness.paths import BINARY, ROOT


def instruction(name: str) -> str:
    """The arguments of the Containerfile's last instruction of that name."""
    return str(re.findall(rf"^{name} (.*)", (ROOT / "Containerfile").read_text(), re.MULTILINE)[-1])


def _output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def _write_archive(folder: Path, name: str) -> Path:
    entrypoint = json.loads(instruction("ENTRYPOINT"))
    with tarfile.open(folder / "layer.tar", "w", dereference=True) as layer:
        layer.add(BINARY, entrypoint[0])
        for library in re.findall(r"(/\S+) \(0x", _output("ldd", BINARY)):
            layer.add(library)
    with open(folder / "layer.tar", "rb") as layer_bytes:
        digest = hashlib.file_digest(layer_bytes, "sha256").hexdigest()
    config = {
        "architecture": _output("dpkg", "--print-architecture"),
        "os": "linux",
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}"]},
        "config": {"User": instruction("USER"), "Entrypoint": entrypoint},
    }
    manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "manifest.json").write_text(json.dumps(manifest))
    _output("tar", "-C", folder, "-cf", folder / "image.tar", "config.json", "manifest.json", "layer.tar")
    return folder / "image.tar"


def load_image(lab: Lab, name: str) -> None:
    """Gives the node gpu-1 the binary and its libraries, with the Containerfile's user and entry point."""
    with tempfile.TemporaryDirectory() as folder:
        archive = _write_archive(Path(folder), name)
        lab.control("enter", "ctr", "-a", "/run/containerd-1.sock", "-n", "k8s.io", "image", "import", archive)
