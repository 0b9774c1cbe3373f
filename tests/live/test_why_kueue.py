"""The quota sums and promises of `why`, against a real Kueue's own decisions."""

import random
import re

import pytest

from harness import wait_until
from harness.kueue import cluster_queue, gpu_quota, kueue_object, local_queue, real_kueue, start_kueue, workload

pytestmark = pytest.mark.skipif(not real_kueue(), reason="needs KUEUE_BIN and KUEUE_MANIFESTS")
TEAMS = "abcd"


def reservation(lab, name):
    """Kueue's decision on a Workload, once it has made one."""
    space, _, name = name.partition("/")

    def decided():
        conditions = lab.get("workload", name, "-n", space).get("status", {}).get("conditions", [])
        found = next((c for c in conditions if c["type"] == "QuotaReserved"), None)
        return found if found and (found["status"] == "True" or "quota" in found["message"]) else None

    return wait_until(decided, f"Kueue's decision on {name}")


def random_tree(lab, generator, tag):
    """Four queues under two cohorts under a third, with limits here and there."""

    def limits(nominal):
        chosen = {"borrowingLimit": generator.randint(0, 6), "lendingLimit": generator.randint(0, nominal)}
        return {name: value for name, value in chosen.items() if generator.random() < 0.5}

    lab.apply(kueue_object("Cohort", f"{tag}-top", gpu_quota(generator.randint(0, 3))))
    for side in ("left", "right"):
        nominal = generator.randint(0, 3)
        spec = {"parentName": f"{tag}-top", **gpu_quota(nominal, **limits(nominal))}
        lab.apply(kueue_object("Cohort", f"{tag}-{side}", spec))
    for team, side in zip(TEAMS, ("left", "left", "right", "right"), strict=True):
        nominal = generator.randint(2, 8)
        queue = cluster_queue(f"{tag}-{team}", nominal, f"{tag}-{side}", **limits(nominal))
        lab.apply(queue, local_queue(f"{team}/{tag}", f"{tag}-{team}"))


def check_refusal(lab, why, name, message):
    if most := re.search(r"maximum capacity \((\d+)\)", message):
        assert why["cause"] == "exceeds_max_quota", why
        assert f"never give more than {most[1]}" in why["summary"], message
        return
    short = re.search(r"(\d+) more needed", message)[1]
    assert why["cause"] == "waiting_for_quota", why
    assert f" {short} short" in why["summary"], message
    promise = why["next_steps"][0]
    if " more end" not in promise:
        for space, holder in re.findall(r"(?:(\w)/workload/)?(\w+-\d+)", promise):
            lab.kubectl("delete", "workload", holder, "-n", space or name.partition("/")[0])
        wait_until(lambda: reservation(lab, name)["status"] == "True", f"the promise: {promise}", timeout=30)


def test_sums_and_promises_agree_with_kueue(runlens, start_lab):
    generator = random.Random(4)
    refusals = 0
    with start_lab(nodes=0) as lab:
        start_kueue(lab, *real_kueue())
        lab.apply(kueue_object("ResourceFlavor", "gpu", {}))
        for team in TEAMS:
            lab.kubectl("create", "namespace", team)
        for tag in ("first", "second", "third"):
            random_tree(lab, generator, tag)
            for number in range(16):
                team = generator.choice(TEAMS)
                name = f"{team}/{tag}-{number}"
                lab.apply(workload(name, tag, generator.randint(1, 9)))
                if (decision := reservation(lab, name))["status"] == "True":
                    continue
                refusals += 1
                why = runlens.inside(lab).json("why", f"{tag}-{number}", "-n", team)
                check_refusal(lab, why, name, decision["message"])
                if reservation(lab, name)["status"] != "True":
                    lab.kubectl("delete", "workload", f"{tag}-{number}", "-n", team)
    assert refusals >= 15
