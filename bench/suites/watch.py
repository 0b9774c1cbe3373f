"""How long after the system's own verdict `runlens watch` gives its, not counting the time to settle."""

import json
import time
import urllib.request
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from typing import Any

from bench.context import Bench, expect, note
from bench.report import Ratio
from harness import Lab, Runlens, job
from harness.builders import deployment
from harness.lab import NOMAD_ADDRESS
from harness.nomad import Nomad, batch, service

ROUNDS = 3
LIMIT_SECONDS = 1.0
SETTLE_SECONDS = 15


def run(bench: Bench) -> Iterator[Ratio]:
    with Lab.started(nodes=1) as lab:
        nomad = lab.start_nomad()
        on_nomad, on_kubernetes = bench.runlens.inside(nomad), bench.runlens.inside(lab)
        cases: dict[str, Callable[[str], float]] = {
            "Nomad service, deployed": partial(nomad_service, on_nomad, nomad, "exec sleep 600", 0),
            "Nomad service, failed": partial(nomad_service, on_nomad, nomad, "sleep 1; exit 3", 1),
            "Nomad batch job, failed": partial(nomad_batch, on_nomad, nomad),
            "Deployment, deployed": partial(kubernetes_deployment, on_kubernetes, lab, {}),
            "The same without a probe": partial(kubernetes_deployment, on_kubernetes, lab, {"readinessProbe": None}),
            "Job, failed": partial(kubernetes_job, on_kubernetes, lab),
        }
        for number, (what, case) in enumerate(cases.items()):
            delays = [case(f"case-{number}-{round_}") for round_ in range(ROUNDS)]
            note(f"{what}: {', '.join(f'{delay:.2f}' for delay in delays)} s")
            # The peer learns of the verdict through a watch too, and can be the later of the two.
            yield Ratio(f"{what}, worst delay", max(*delays, 0), LIMIT_SECONDS, "s", "limit", at_most=1)


def delay(runlens: Runlens, name: str, code: int, await_own_verdict: Callable[[], object]) -> float:
    def moment_of(call: Callable[[], object]) -> float:
        call()
        return time.monotonic()

    with ThreadPoolExecutor() as pool:
        ours = pool.submit(moment_of, lambda: expect("exit code", runlens("watch", name, code=None).returncode, code))
        theirs = moment_of(await_own_verdict)
        return ours.result() - theirs


def block_until(lab: Lab, path: str, is_over: Callable[[Any], bool]) -> None:
    """Nomad answers a blocking query as part of the write that it waits for."""
    index = "0"
    with lab.network():
        while True:
            with urllib.request.urlopen(f"{NOMAD_ADDRESS}/v1/{path}?index={index}") as reply:
                index, state = reply.headers["X-Nomad-Index"], json.load(reply)
            if state and is_over(state):
                return


def nomad_service(runlens: Runlens, lab: Lab, script: str, code: int, name: str) -> float:
    Nomad(lab).submit(service(name, script, ProgressDeadline=0))

    def ended() -> None:
        block_until(lab, f"job/{name}/deployment", lambda state: bool(state["Status"] != "running"))
        if code == 0:
            task = Nomad(lab).get(f"job/{name}/allocations")[0]["TaskStates"]["app"]
            time.sleep(max(datetime.fromisoformat(task["StartedAt"]).timestamp() + SETTLE_SECONDS - time.time(), 0))

    return delay(runlens, name, code, ended)


def nomad_batch(runlens: Runlens, lab: Lab, name: str) -> float:
    Nomad(lab).submit(batch(name, "sleep 2; exit 1"))
    return delay(runlens, name, 1, partial(block_until, lab, f"job/{name}", lambda state: state["Status"] == "dead"))


def kubernetes_deployment(runlens: Runlens, lab: Lab, container: dict[str, Any], name: str) -> float:
    lab.apply(deployment(name, **container), namespace="default")

    def settled() -> None:
        # Without a probe, it is complete as soon as the container is known to run.
        lab.kubectl("rollout", "status", f"deployment/{name}")
        time.sleep(SETTLE_SECONDS if "readinessProbe" in container else 0)

    return delay(runlens, name, 0, settled)


def kubernetes_job(runlens: Runlens, lab: Lab, name: str) -> float:
    lab.apply(job(name, "sleep 2; exit 1"), namespace="default")
    return delay(runlens, name, 1, partial(lab.kubectl, "wait", "--for=condition=FailureTarget", f"job/{name}"))
