"""Saved clusters in which four runs wait for each node, and everything grows with the nodes."""

import random
from collections.abc import Iterator

from harness.builders import Json
from harness.scenes import (
    GPU,
    admitted,
    family,
    job,
    kueue,
    machine,
    pod,
    queue,
    queued,
    template,
    unschedulable,
    with_metadata,
)

HOSTNAME = "kubernetes.io/hostname"
POOL = 10  # Nodes.
WAITING = 4  # Runs for each node.


def waits(name: str, spec: Json, pods: int = 1) -> list[Json]:
    refused = f"0/9 nodes are available: 9 Insufficient {GPU}."
    return family(job(name, pods), *(unschedulable(f"{name}-{rank}", spec, refused) for rank in range(pods)))


def runs_on(node: str, spec: Json) -> list[Json]:
    return family(job(f"busy-{node}"), pod(f"busy-{node}-0", on=node, spec=spec))


def alike(nodes: int) -> Iterator[Json]:
    """Full nodes, and runs that ask for one to four GPUs."""
    for i in range(nodes):
        yield machine(f"node-{i}", 4)
        yield from runs_on(f"node-{i}", template(4))
        for gpus in range(1, WAITING + 1):
            yield from waits(f"next-{i}-{gpus}", template(gpus))


def varied(nodes: int) -> Iterator[Json]:
    """Fragmented nodes in many pools, some tainted or cordoned, and runs of which no two ask for the same."""
    draw = random.Random(1)
    for i in range(nodes):
        name, pool = f"node-{i}", f"pool-{i // POOL}"
        taints = [{"key": "dedicated", "value": pool, "effect": "NoSchedule"}] if i // POOL % 3 == 1 else []
        if i % 7 == 6:
            taints.append({"key": f"example.com/held-{i}", "effect": "NoSchedule"})
        node = machine(name, labels={HOSTNAME: name, "pool": pool, "zone": f"z{i % 3}", "slot": str(i)}, taints=taints)
        node["spec"]["unschedulable"] = i % 11 == 10
        yield node
        yield from runs_on(name, template(draw.randint(5, 8), {"memory": f"{draw.randint(1, 60_000)}Mi"}))
        for k in range(WAITING):
            requests = {"cpu": f"{draw.randint(1, 900)}m", "memory": f"{draw.randint(1, 60_000)}Mi"}
            spec = template(draw.randint(1, 9), requests, **placement(draw, name, pool, i))
            yield from waits(f"next-{i}-{k}", spec, pods=2 if k == 0 else 1)


def placement(draw: random.Random, node: str, pool: str, slot: int) -> Json:
    def affinity(key: str, operator: str, value: str, part: str = "matchExpressions") -> Json:
        terms = [{part: [{"key": key, "operator": operator, "values": [value]}]}]
        required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
        return {"affinity": {"nodeAffinity": required}}

    choices: list[Json] = [
        {},
        {"nodeSelector": {HOSTNAME: node}},
        {"nodeSelector": {"pool": pool}},
        {"nodeSelector": {"zone": f"z{slot % 3}"}},
        {"nodeSelector": {f"example.com/for-{slot}": "yes"}},
        affinity(HOSTNAME, "NotIn", node),
        affinity("slot", "Gt", str(slot)),
        affinity("metadata.name", "In", node, "matchFields"),
    ]
    tolerations: list[Json] = [{"key": "dedicated", "value": pool}, {"key": f"example.com/held-{slot}"}]
    return draw.choice(choices) | {"tolerations": draw.sample(tolerations, draw.randint(0, 2))}


def in_queues(nodes: int) -> Iterator[Json]:
    """A LocalQueue for each node. Half feed one full queue, and the others a queue for each pool that has quota left,
    but no room in any rack. Some runs name a queue that does not exist, or ask for more than there is."""
    levels = [{"nodeLabel": "rack"}, {"nodeLabel": HOSTNAME}]
    yield kueue("Topology", "racks", {"levels": levels})
    yield kueue("ResourceFlavor", "h100", {"topologyName": "racks"})
    yield queue("shared", 7 * nodes)[0]
    for i in range(nodes):
        name, pool, space = f"node-{i}", f"pool-{i // POOL}", f"team-{i}"
        if i % POOL == 0:
            yield kueue("ResourceFlavor", pool, {"nodeLabels": {"pool": pool}, "topologyName": "racks"})
            yield queue(pool, {pool: 8 * POOL}, cohortName="all")[0]
        yield machine(name, labels={HOSTNAME: name, "pool": pool, "rack": f"rack-{i // 5}"})
        yield kueue("LocalQueue", "main", {"clusterQueue": pool if i % 2 else "shared"}, namespace=space)
        own = admitted(f"busy-{i}", "shared", 7, on=name)
        for k, (into, gpus) in enumerate([("main", 1), ("main", 2), ("mian", 1), ("main", 10 * nodes)]):
            own += queued(f"next-{i}-{k}", into, gpus, pods=6, age=600 + (i * 7919 + k) % 3000)
            own[-1]["spec"]["podSets"][0]["topologyRequest"] = {"required": "rack"}
        yield from (with_metadata(one, namespace=space) for one in own)


def in_one_cohort(queues: int) -> Iterator[Json]:
    """Queues that may preempt, each with a node and a namespace. Four runs fill each, and four wait."""
    policy = {"withinClusterQueue": "LowerPriority", "reclaimWithinCohort": "Any"}
    yield kueue("ResourceFlavor", "h100", {})
    yield kueue("WorkloadPriorityClass", "high", {}) | {"value": 100}
    for i in range(queues):
        yield machine(f"node-{i}")
        yield queue(f"queue-{i}", 8, cohortName="all", preemption=policy)[0]
        own = [kueue("LocalQueue", "main", {"clusterQueue": f"queue-{i}"})]
        for k in range(WAITING):
            own += admitted(f"busy-{i}-{k}", f"queue-{i}", 2, on=f"node-{i}")
            own += queued(f"next-{i}-{k}", "main", k + 1, age=600 + (i * 7919 + k) % 3000)
        yield from (with_metadata(one, namespace=f"team-{i}") for one in own)
