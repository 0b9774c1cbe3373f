"""Seeded scenarios for Kueue: a cohort tree, the jobs in it, and one more to submit."""

import random
from dataclasses import dataclass, field

from harness.builders import KUEUE, Json
from harness.kueue import GPU, kueue_object, local_queue

JOBSET_GROUP = "jobset.x-k8s.io"
GPU_FLAVORS = ("a100", "h100", "spot")
PRIORITIES = (0, 10, 20, 30)


def shared_objects() -> list[Json]:
    """The flavors and priority classes of all scenarios."""
    taints = {"spot": [{"key": "spot", "effect": "NoSchedule"}]}
    specs: dict[str, Json] = {
        name: {"nodeLabels": {"pool": name}, "nodeTaints": taints.get(name, [])} for name in GPU_FLAVORS
    }
    specs["general"] = {}
    flavors = [kueue_object("ResourceFlavor", name, spec) for name, spec in specs.items()]
    classes = [kueue_object("WorkloadPriorityClass", f"p{value}", {}) | {"value": value} for value in PRIORITIES]
    return flavors + [{key: value for key, value in each.items() if key != "spec"} for each in classes]


@dataclass
class Scenario:
    """All its objects are in the namespace `name`, or have names that start with that and a dash."""

    name: str
    queues: list[Json] = field(default_factory=list)
    waves: list[list[Json]] = field(default_factory=list)  # Of jobs. Kueue settles after each.
    candidate: Json = field(default_factory=dict)
    features: set[str] = field(default_factory=set)


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.scenario = Scenario(f"s{seed}")
        self.flavors = GPU_FLAVORS[: self.random.choice((1, 1, 2, 2, 3))]
        self.cpu_is_apart = self.chance(0.3)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def quota(self, resource: str, may_borrow: bool) -> Json:
        nominal = self.random.choice((0, 2, 4, 4, 6, 8) if resource == GPU else (6, 16, 40, 40))
        quota = {"name": resource, "nominalQuota": nominal}
        if may_borrow and self.chance(0.2):
            quota["borrowingLimit"] = self.random.choice((0, 2, 4, 6))
        if may_borrow and self.chance(0.2):
            quota["lendingLimit"] = self.random.randint(0, nominal)
        return quota

    def resource_groups(self, may_borrow: bool) -> list[Json]:
        def group(resources: list[str], flavors: list[str]) -> Json:
            quotas = [{"name": name, "resources": [self.quota(r, may_borrow) for r in resources]} for name in flavors]
            return {"coveredResources": resources, "flavors": quotas}

        flavors = self.random.sample(self.flavors, len(self.flavors))
        return (
            [group([GPU], flavors), group(["cpu"], ["general"])]
            if self.cpu_is_apart
            else [group([GPU, "cpu"], flavors)]
        )

    def weight(self) -> Json:
        return {"fairSharing": {"weight": self.random.choice(("0", "500m", "2", "3"))}} if self.chance(0.3) else {}

    def add_cohort(self, suffix: str, parent: str = "") -> str:
        name = f"{self.scenario.name}-{suffix}"
        spec: Json = {"parentName": parent, **self.weight()} if parent else {}
        if self.chance(0.3):
            spec["resourceGroups"] = self.resource_groups(bool(parent))
        self.scenario.queues.append(kueue_object("Cohort", name, spec))
        return name

    def preemption(self) -> Json:
        policy: Json = {
            "withinClusterQueue": self.random.choice(
                ("Never", "LowerPriority", "LowerPriority", "LowerOrNewerEqualPriority")
            ),
            "reclaimWithinCohort": self.random.choice(("Never", "LowerPriority", "Any", "Any")),
        }
        if policy["reclaimWithinCohort"] != "Never" and self.chance(0.4):
            threshold = {"maxPriorityThreshold": self.random.choice((0, 10))} if self.chance(0.4) else {}
            policy["borrowWithinCohort"] = {"policy": "LowerPriority", **threshold}
        return policy

    def fungibility(self) -> Json:
        policy = {
            key: self.random.choice(("MayStopSearch", "TryNextFlavor")) for key in ("whenCanBorrow", "whenCanPreempt")
        }
        if set(policy.values()) == {"TryNextFlavor"}:
            policy["preference"] = self.random.choice(("BorrowingOverPreemption", "PreemptionOverBorrowing"))
        return {"flavorFungibility": policy} if self.chance(0.5) else {}

    def add_queue(self, suffix: str, cohort: str) -> list[str]:
        """Returns the names of its LocalQueues."""
        name = f"{self.scenario.name}-{suffix}"
        spec = {
            "namespaceSelector": {},
            "resourceGroups": self.resource_groups(bool(cohort)),
            "queueingStrategy": "StrictFIFO" if self.chance(0.25) else "BestEffortFIFO",
            "preemption": self.preemption(),
            **({"cohortName": cohort} if cohort else {}),
            **self.fungibility(),
            **self.weight(),
        }
        feeders = [suffix]
        if self.chance(0.3):
            spec["admissionScope"] = {"admissionMode": "UsageBasedAdmissionFairSharing"}
            feeders += [f"{suffix}-b", f"{suffix}-c"]
        self.scenario.queues.append(kueue_object("ClusterQueue", name, spec))
        for feeder in feeders:
            local = local_queue(f"{self.scenario.name}/{feeder}", name)
            local["spec"] |= self.weight() if len(feeders) > 1 else {}
            self.scenario.queues.append(local)
        return feeders

    def add_tree(self) -> list[list[str]]:
        """Returns the LocalQueues of each ClusterQueue."""
        shape = self.random.choices(("lone-queue", "flat-cohort", "nested-cohorts"), (1, 5, 4))[0]
        self.scenario.features.add(shape)
        if shape == "lone-queue":
            return [self.add_queue("q0", "")]
        cohorts = [self.add_cohort("top")]
        if shape == "nested-cohorts":
            cohorts += [self.add_cohort(side, cohorts[0]) for side in ("left", "right")] * 2
        return [self.add_queue(f"q{i}", self.random.choice(cohorts)) for i in range(self.random.randint(2, 4))]

    def job_spec(self, pods: int) -> Json:
        gpus = self.random.choice((1, 1, 2, 2, 3, 4) if pods == 1 else (1, 1, 2))
        resources = {"requests": {"cpu": self.random.choice(("500m", "1", "3")), GPU: gpus}, "limits": {GPU: gpus}}
        pod: Json = {
            "restartPolicy": "Never",
            "containers": [{"name": "main", "image": "none", "resources": resources}],
        }
        if self.chance(0.6):
            pod["tolerations"] = [{"key": "spot", "operator": "Exists"}]
        if self.chance(0.2):
            pod["nodeSelector"] = {"pool": self.random.choice(self.flavors)}
        return {"parallelism": pods, "completions": pods, "template": {"spec": pod}}

    def job(self, name: str, queue: str, priority: int, form: str) -> Json:
        labels = {f"{KUEUE}/queue-name": queue, f"{KUEUE}/priority-class": f"p{priority}"}
        metadata: Json = {"name": name, "namespace": self.scenario.name, "labels": labels}
        if form == "several-pod-sets":
            roles = range(self.random.choice((2, 2, 3)))
            jobs = [
                {"name": f"role{i}", "replicas": 1, "template": {"spec": self.job_spec(self.random.choice((1, 1, 2)))}}
                for i in roles
            ]
            return {
                "apiVersion": f"{JOBSET_GROUP}/v1alpha2",
                "kind": "JobSet",
                "metadata": metadata,
                "spec": {"replicatedJobs": jobs},
            }
        pods = self.random.randint(3, 8) if form == "partial-admission" else self.random.choice((1, 1, 1, 2, 3))
        if form == "partial-admission":
            metadata["annotations"] = {f"{KUEUE}/job-min-parallelism": str(self.random.randint(1, pods - 1))}
        return {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": self.job_spec(pods)}

    def generate(self) -> Scenario:
        queues = self.add_tree()
        # Uneven loads make some queues borrow, and leave others a claim.
        loads = [self.random.choice((1, 2, 6)) for _ in queues]
        forms = ("one-pod-set", "partial-admission", "several-pod-sets")
        for wave in "abc":
            jobs = []
            for i in range(self.random.randint(1, 2 + len(queues) * len(self.flavors) // 2)):
                queue = self.random.choice(self.random.choices(queues, loads)[0])
                jobs.append(
                    self.job(
                        f"{wave}{i}",
                        queue,
                        self.random.choice(PRIORITIES[:3]),
                        self.random.choices(forms, (8, 1, 1))[0],
                    )
                )
            self.scenario.waves.append(jobs)
        feeders = self.random.choice(queues)
        form = self.random.choices(forms, (4, 3, 3))[0]
        self.scenario.candidate = self.job("new", self.random.choice(feeders), self.random.choice(PRIORITIES[1:]), form)
        self.scenario.features |= {form, "admission-fair-sharing"} if len(feeders) > 1 else {form}
        return self.scenario


def generate_scenario(seed: int) -> Scenario:
    return Generator(seed).generate()
