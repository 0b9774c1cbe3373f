"""The image that `make image` builds."""

import re
import subprocess
import tempfile
from pathlib import Path

from harness.lab import Lab
from harness.needs import need_packaged, need_program
from harness.paths import ROOT


def instruction(name: str) -> str:
    """The arguments of the Containerfile's instruction of that name."""
    return str(re.findall(rf"^{name} (.*)", (ROOT / "Containerfile").read_text(), re.MULTILINE)[-1])


def build_image(folder: Path) -> Path:
    """Returns the OCI archive."""
    need_program("buildah")
    command = ["make", "image", f"RUNLENS_BIN={need_packaged()}", f"PACKAGE_DIR={folder}"]
    return Path(subprocess.check_output(command, cwd=ROOT, text=True).splitlines()[-1])


def load_image(lab: Lab) -> None:
    """Gives it to the node gpu-1, under the name that it was built with."""
    with tempfile.TemporaryDirectory() as folder:
        archive = build_image(Path(folder))
        lab.control("enter", "ctr", "-a", "/run/containerd-1.sock", "-n", "k8s.io", "image", "import", archive)
