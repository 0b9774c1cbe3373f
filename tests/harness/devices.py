"""Objects of Dynamic Resource Allocation, valid for a real API server."""

from typing import Any

from harness.builders import Json

API = "resource.k8s.io/v1"
DRIVER = "gpu.nvidia.com"


def _counters(amounts: dict[str, str]) -> Json:
    return {name: {"value": value} for name, value in amounts.items()}


def device(name: str, card: str = "", taint: str = "", **consumes: str) -> Json:
    """It draws `consumes` from the counters of `card`. `taint` is an effect."""
    built: Json = {"name": name, "attributes": {"name": {"string": name}}}
    if card:
        built["consumesCounters"] = [{"counterSet": card, "counters": _counters(consumes)}]
    if taint:
        built["taints"] = [{"key": "example.com/xid", "value": "79", "effect": taint}]
    return built


def whole_and_halves(card: str) -> list[Json]:
    """A card of 80Gi under its own name, and its halves as <card>-a and <card>-b."""
    halves = [device(f"{card}-{half}", card, memory="40Gi") for half in "ab"]
    return [*halves, device(card, card, memory="80Gi")]


def resource_slice(node: str, devices: list[Json], **cards: dict[str, str]) -> Json:
    """The pool of one node, which is named like it. Keywords are its sets of counters."""
    pool = {"name": node, "generation": 1, "resourceSliceCount": 1}
    spec: Json = {"driver": DRIVER, "nodeName": node, "pool": pool, "devices": devices}
    if cards:
        spec["sharedCounters"] = [{"name": name, "counters": _counters(amounts)} for name, amounts in cards.items()]
    return {"apiVersion": API, "kind": "ResourceSlice", "metadata": {"name": node}, "spec": spec}


def taint_rule(selector: Json | None, effect: str = "NoSchedule", **metadata: Any) -> Json:
    spec = {"deviceSelector": selector, "taint": {"key": "example.com/repair", "effect": effect}}
    metadata = {"name": "repair", **metadata}
    return {"apiVersion": "resource.k8s.io/v1alpha3", "kind": "DeviceTaintRule", "metadata": metadata, "spec": spec}
