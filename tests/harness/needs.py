"""What a test does when this machine cannot run it: skip visibly, or fail when CI=true."""

import os
from pathlib import Path
from typing import NoReturn

import pytest

from harness.paths import PACKAGED, find_program


def unavailable(reason: str) -> NoReturn:
    if os.environ.get("CI") == "true":
        raise AssertionError(f"{reason}, and CI may not skip this test")
    raise pytest.skip.Exception(reason)


def need_program(name: str) -> str:
    """The path of a program that the test cannot do without."""
    return find_program(name) or unavailable(f"needs {name}; see scripts/packages/")


def need_packaged() -> Path:
    """The statically linked program."""
    return PACKAGED if PACKAGED.exists() else unavailable("needs the program that `make static` builds")
