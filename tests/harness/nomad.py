"""Nomad jobs for the lab's agent, and a way to run slow scenarios side by side."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from harness.builders import Json
from harness.lab import Lab
from harness.paths import DATA

T = TypeVar("T")
SERVE = "exec sleep 3600"
SECOND = 1_000_000_000
# An update block under which Nomad gives no verdict by itself. A busy agent can take seconds to see an exit, and
# would count a task as healthy that crashed at once.
UNHURRIED = {"MinHealthyTime": 200 * SECOND, "HealthyDeadline": 300 * SECOND, "ProgressDeadline": 600 * SECOND}


def group(script: str = SERVE, name: str = "web", count: int = 1, update: Json | None = None, **task: Any) -> Json:
    """A group of one shell task that is not restarted. Other keywords are fields of the task."""
    config = {"command": "/bin/sh", "args": ["-c", script]}
    app = {"Name": "app", "Driver": "raw_exec", "Config": config, "Resources": {"CPU": 20, "MemoryMB": 16}, **task}
    fields = {"Name": name, "Count": count, "Tasks": [app], "RestartPolicy": {"Attempts": 0, "Mode": "fail"}}
    return fields if update is None else {**fields, "Update": update}


def quick_update(**fields: Any) -> Json:
    times = {"MinHealthyTime": 2 * SECOND, "HealthyDeadline": 90 * SECOND, "ProgressDeadline": 100 * SECOND}
    return {"MaxParallel": 1, **times, **fields}


def service(name: str, script: str = SERVE, count: int = 1, **update: Any) -> Json:
    """Keywords are fields of its update block."""
    return {"ID": name, "Type": "service", "TaskGroups": [group(script, count=count, update=quick_update(**update))]}


def batch(name: str, script: str, count: int = 1, **fields: Any) -> Json:
    work = {**group(script, "work", count), "ReschedulePolicy": {"Attempts": 0, "Unlimited": False}}
    return {"ID": name, "Type": "batch", "TaskGroups": [work], **fields}


@dataclass
class Nomad:
    """Calling it runs the nomad CLI in a lab: `nomad("job", "stop", "web")`."""

    lab: Lab
    env: Mapping[str, str] = field(default_factory=dict)

    def __call__(self, *args: str, stdin: str = "") -> str:
        return self.lab.run(
            "env", *(f"{name}={value}" for name, value in self.env.items()), "nomad", *args, stdin=stdin
        )

    def submit(self, job: Json | str, *flags: str) -> str:
        """The output of `nomad job run -detach` for a job, or for a file of tests/data/nomad."""
        if isinstance(job, str):
            return self("job", "run", "-detach", *flags, str(DATA / "nomad" / f"{job}.nomad.hcl"))
        return self("job", "run", "-detach", "-json", *flags, "-", stdin=json.dumps({"Job": job}))

    def get(self, path: str) -> Any:
        return json.loads(self("operator", "api", "-X", "GET", f"/v1/{path}"))


def evaluation_in(output: str) -> str:
    found = re.search(r"Evaluation ID\s*[:=] (\S+)", output)
    assert found, output
    return found[1]


@contextmanager
def side_by_side(tasks: Mapping[str, Callable[[], T]], at_once: int) -> Iterator[dict[str, Future[T]]]:
    """Starts `tasks` in order, for scenarios that mostly wait."""
    with ThreadPoolExecutor(at_once) as pool:
        yield {name: pool.submit(task) for name, task in tasks.items()}
