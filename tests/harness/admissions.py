"""Plays scenarios on a real Kueue, all at once, and records what it does.

The lab needs no nodes and no other controller: a job that is suspended has no pods, so a victim stops at once.
"""

import json
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import yaml

from harness.builders import KUEUE, Json, schemaless_crd
from harness.cohorts import JOBSET_GROUP, Scenario, shared_objects
from harness.kueue import start_kueue
from harness.lab import Lab
from harness.manifests import fit_all
from harness.program import Runlens
from harness.waiting import wait_until

QUIET_SECONDS = 5  # Kueue tries parked Workloads again a second after a change.
MOST_EVICTIONS = 8  # Of one Workload, before its scenario counts as one that never settles.
SAVED_KINDS = "clusterqueues,cohorts,localqueues,resourceflavors,workloadpriorityclasses,workloads,jobs,jobsets"
SETTINGS: Json = {
    "integrations": {"frameworks": ["batch/job", f"{JOBSET_GROUP}/jobset"]},
    # Only admissions change the usage while a test runs.
    "admissionFairSharing": {
        "usageHalfLifeTime": "2h",
        "usageSamplingInterval": "1h",
        "resourceWeights": {"cpu": 0.25},
    },
    "clientConnection": {"qps": 1000, "burst": 1000},
}


def condition_of(workload: Json, kind: str) -> Json:
    return next((each for each in workload.get("status", {}).get("conditions", []) if each["type"] == kind), {})


def is_admitted(workload: Json) -> bool:
    return condition_of(workload, "QuotaReserved").get("status") == "True"


def evictions_of(workload: Json) -> int:
    return sum(each["count"] for each in workload.get("status", {}).get("schedulingStats", {}).get("evictions", []))


def run_id_of(workload: Json) -> str:
    owner = workload["metadata"]["ownerReferences"][0]
    return f"{workload['metadata']['namespace']}/{owner['kind'].lower()}/{owner['name']}"


def belongs_to(item: Json, scenario: Scenario) -> bool:
    metadata = item["metadata"]
    if item["kind"] in ("ResourceFlavor", "WorkloadPriorityClass", "ConfigMap"):
        return True
    return bool(metadata.get("namespace") == scenario.name or metadata["name"].startswith(f"{scenario.name}-"))


@dataclass
class Stage:
    """A lab with Kueue, and the scenarios that have settled after every step so far."""

    lab: Lab
    scenarios: list[Scenario]

    def set_up(self, kueue: tuple[str, str], settings: Json) -> None:
        self.lab.apply(schemaless_crd(JOBSET_GROUP, "JobSet", "Namespaced", ("v1alpha2",)))
        start_kueue(self.lab, *kueue, SETTINGS | settings)
        namespaces = [
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": each.name}} for each in self.scenarios
        ]
        self.create([*namespaces, *shared_objects(), *(queue for each in self.scenarios for queue in each.queues)])
        wait_until(
            lambda: all(
                condition_of(queue, "Active").get("status") == "True"
                for queue in self.lab.get("localqueues", "-A")["items"]
            ),
            interval=2,
        )
        for wave in range(len(self.scenarios[0].waves)):
            self.submit([job for each in self.scenarios for job in each.waves[wave]])

    def create(self, objects: Iterable[Json]) -> None:
        items = json.dumps({"apiVersion": "v1", "kind": "List", "items": list(objects)})
        self.lab.run("kubectl", "create", "--validate=false", "-f", "-", stdin=items, timeout=600)

    def workloads(self) -> dict[str, Json]:
        """By the ids of their runs."""
        items = json.loads(self.lab.kubectl("get", "--raw", f"/apis/{KUEUE}/v1beta2/workloads?resourceVersion=0"))[
            "items"
        ]
        return {run_id_of(workload): workload for workload in items}

    def submit(self, jobs: list[Json]) -> None:
        count = len(self.workloads()) + len(jobs)
        self.create(jobs)
        wait_until(lambda: len(self.workloads()) == count, "a Workload for each job", timeout=600, interval=2)
        self.settle()

    def settle(self) -> None:
        """Drops the scenarios whose Workloads go on preempting each other, and stops them."""
        states: dict[str, object] = {}
        changed_at: dict[str, float] = {}

        def is_quiet() -> bool:
            for run_id, workload in self.workloads().items():
                state = (is_admitted(workload), evictions_of(workload))
                is_stopping = is_admitted(workload) and condition_of(workload, "Evicted").get("status") == "True"
                if is_stopping or states.get(run_id) != state:
                    states[run_id] = state
                    changed_at[workload["metadata"]["namespace"]] = time.monotonic()
                if evictions_of(workload) > MOST_EVICTIONS:
                    self.drop(workload["metadata"]["namespace"])
            return all(time.monotonic() - changed_at[each.name] > QUIET_SECONDS for each in self.scenarios)

        wait_until(is_quiet, "Kueue to settle", timeout=600, interval=2)

    def drop(self, name: str) -> None:
        for scenario in [each for each in self.scenarios if each.name == name]:
            self.scenarios.remove(scenario)
            queues = [each["metadata"]["name"] for each in scenario.queues if each["kind"] == "ClusterQueue"]
            self.lab.kubectl("patch", "clusterqueue", *queues, "--type=merge", "-p", '{"spec": {"stopPolicy": "Hold"}}')

    def end(self, run_ids: Iterable[str]) -> None:
        """Deactivates their Workloads, which gives their quota back."""
        workloads = self.workloads()
        items = json.dumps({"apiVersion": "v1", "kind": "List", "items": [workloads[run_id] for run_id in run_ids]})
        self.lab.kubectl("patch", "-f", "-", "--type=merge", "-p", '{"spec": {"active": false}}', stdin=items)
        self.settle()

    def save(self, folder: Path, file: str) -> None:
        """Writes each scenario's objects to a folder of its name."""
        items = self.lab.get(SAVED_KINDS, "-A")["items"]
        items.append(self.lab.get("configmap", "kueue-manager-config", "-n", "kueue-system"))
        for scenario in self.scenarios:
            lines = ",\n".join(json.dumps(item) for item in items if belongs_to(item, scenario))
            (folder / scenario.name).mkdir(parents=True, exist_ok=True)
            (folder / scenario.name / file).write_text(
                f'{{"apiVersion": "v1", "kind": "List", "items": [\n{lines}\n]}}\n'
            )

    def record_candidates(self, folder: Path) -> list[Path]:
        """Submits them, and returns a recording of each as tests/data/admissions has them."""
        self.save(folder, "cluster.json")
        before = self.workloads()
        self.submit([each.candidate for each in self.scenarios])
        after = self.workloads()
        events = self.lab.get("events", "-A", "--field-selector=reason=Preempted")["items"]
        for scenario in self.scenarios:
            (folder / scenario.name / "job.yaml").write_text(yaml.safe_dump(scenario.candidate))
            (folder / scenario.name / "truth.json").write_text(
                json.dumps(truth_of(scenario, before, after, events), indent=1) + "\n"
            )
        return [folder / each.name for each in self.scenarios]


def truth_of(scenario: Scenario, before: dict[str, Json], after: dict[str, Json], events: list[Json]) -> Json:
    candidate = after[f"{scenario.name}/{scenario.candidate['kind'].lower()}/new"]
    uid = candidate["metadata"]["uid"]
    others = {
        run_id: workload
        for run_id, workload in after.items()
        if run_id.startswith(f"{scenario.name}/") and run_id in before
    }
    told = {event["involvedObject"]["uid"] for event in events if uid in event["message"]}
    sets = candidate["status"]["admission"]["podSetAssignments"] if is_admitted(candidate) else []
    evicted = {run_id: evictions_of(workload) - evictions_of(before[run_id]) for run_id, workload in others.items()}
    return {
        "admitted": is_admitted(candidate),
        "pod_sets": [{"name": each["name"], "count": each["count"], "flavors": each["flavors"]} for each in sets],
        "victims": sorted(
            run_id
            for run_id, workload in others.items()
            if workload["metadata"]["uid"] in told or uid in condition_of(workload, "Preempted").get("message", "")
        ),
        "evictions": {run_id: count for run_id, count in evicted.items() if count},
        "readmitted": sorted(run_id for run_id, count in evicted.items() if count and is_admitted(others[run_id])),
        "kueue_said": condition_of(candidate, "QuotaReserved").get("message", ""),
        "features": sorted(scenario.features),
    }


@dataclass
class Finding:
    foretold: Json
    observed: Json
    race: str  # What the outcome hung on, if the recording shows that it did.


def race_in(truth: Json, result: Json, before: list[Json]) -> str:
    """Kueue's victims stop one at a time, where the simulator has them stop together."""
    if result["admitted"] is None and "preempting each other" in result["summary"]:
        return "Workloads preempted each other for a while, and fit said that it could not tell"
    if not (result["admitted"] and truth["admitted"] and result["victims"] and truth["victims"]):
        return ""
    waiting = {run_id_of(item) for item in before if item["kind"] == "Workload" and not is_admitted(item)}
    if waiting & set(truth["victims"]):
        return "a waiting Workload took a victim's quota before the preemptor was tried again"
    if len(truth["victims"]) > 1 and set(truth["victims"]) & set(truth["readmitted"]):
        return "one victim was admitted again while another was still stopping"
    return ""


def compare_with_fit(runlens: Runlens, recording: Path) -> Finding | None:
    """Nothing if they agree on admission, flavors, the number of pods and the victims."""
    truth = json.loads((recording / "truth.json").read_text())
    manifest = yaml.safe_load((recording / "job.yaml").read_text())
    (result,) = fit_all(runlens, [manifest], "--from", recording / "cluster.json")["results"]
    foretold, observed = (
        {
            "admitted": side["admitted"],
            "flavors": {each["name"]: each["flavors"] for each in side["pod_sets"]},
            "pods": pods,
            "victims": side["victims"],
        }
        for side, pods in (
            (result, result["pods_admitted"] or 0),
            (truth, sum(each["count"] for each in truth["pod_sets"])),
        )
    )
    before = json.loads((recording / "cluster.json").read_text())["items"]
    return None if foretold == observed else Finding(foretold, observed, race_in(truth, result, before))
