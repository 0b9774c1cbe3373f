"""`runlens watch` has a line each time that a run loses its place, waits, or runs again."""

import json

import pytest

from harness import job, wait_until
from harness.builders import pod
from harness.kueue import START, admission, cluster_queue, local_queue, workload
from harness.nomad import SECOND, Nomad, batch

pytestmark = pytest.mark.xdist_group("setbacks")
STOPS = 'trap "exit 1" TERM; sleep 3000 & wait'
DISRUPTIONS_ARE_FREE = {
    "rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]}]
}


class Story:
    """The events of a watch, each as its cause or else the first words of its message."""

    def __init__(self, runlens, name):
        self.watch = runlens.start("watch", name, "-o", "json")
        self.expected = ["following"]

    def told(self):
        events = [json.loads(line) for line in self.watch.stdout.split("\n")[:-1]]
        return [event["cause"] or event["message"].removeprefix("v0: ") for event in events]

    def goes_on(self, *events):
        self.expected += events
        wait_until(lambda: len(self.told()) >= len(self.expected), f"{events} after {self.expected}")
        told = self.told()
        assert len(told) == len(self.expected), self.watch.stdout
        assert all(map(str.startswith, told, self.expected)), self.watch.stdout


@pytest.fixture(scope="module")
def lab(start_lab):
    with start_lab(nodes=1) as own:
        yield own


def test_a_gang_is_drained_and_preempted(runlens, lab):
    # Only a pod tells why it was evicted, so each stays for long enough to be seen on a busy machine.
    lingers, grace = 'trap "sleep 6; exit 1" TERM; sleep 3000 & wait', {"terminationGracePeriodSeconds": 10}
    gang = job("gang", lingers, pods=2, gpus=4, template=grace, podFailurePolicy=DISRUPTIONS_ARE_FREE)
    lab.apply(gang, namespace="default")
    lab.kubectl("create", "priorityclass", "high", "--value", "1000")
    story = Story(runlens.inside(lab), "gang")
    story.goes_on("running")
    lab.kubectl("drain", "gpu-1", "--pod-selector", "job-name=gang")
    story.goes_on("disrupted", "untolerated_taint")
    lab.kubectl("uncordon", "gpu-1")
    story.goes_on("running again")
    lab.apply(pod("urgent", gpus=8, priorityClassName="high"), namespace="default")
    story.goes_on("disrupted", "insufficient_resources")
    lab.kubectl("delete", "pod", "urgent")
    story.goes_on("running again")
    lab.kubectl("delete", "job", "gang")
    story.goes_on("gang did not finish: it was deleted")


def test_kueue_takes_the_quota_again_and_again(runlens, lab):
    lab.install_kueue_crds()
    lab.apply(cluster_queue("research", 8), local_queue("default/main", "research"))
    lab.apply(job("guest", STOPS, suspend=True, labels={"kueue.x-k8s.io/queue-name": "main"}), namespace="default")
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "guest", "controller": True}
    own = workload("default/job-guest", "main")
    own["metadata"]["ownerReferences"] = [owner | {"uid": lab.get("job/guest")["metadata"]["uid"]}]
    lab.apply(own)

    def act_as_kueue(status, suspend):
        lab.set_status("workload/job-guest", status=status)
        lab.kubectl("patch", "job/guest", "-p", json.dumps({"spec": {"suspend": suspend}}))

    act_as_kueue(admission("research"), False)
    story = Story(runlens.inside(lab), "guest")
    story.goes_on("admitted by queue research", "running")
    for reason, cause in (("Preempted", "preempted"), ("Preempted", "preempted"), ("PodsReadyTimeout", "evicted")):
        evicted = {"type": "Evicted", "status": "True", "reason": reason, "message": "", "lastTransitionTime": START}
        held = admission("research")
        act_as_kueue(held | {"conditions": [*held["conditions"], evicted]}, True)
        story.goes_on(cause)
        wait_until(lambda: not lab.get("pods", "-l", "job-name=guest")["items"], "its pod to go")
        backs_off = {**evicted, "type": "Requeued", "status": "False"}
        lab.set_status("workload/job-guest", status={"admission": None, "conditions": [evicted, backs_off]})
        story.goes_on("queued in main")
        act_as_kueue(held, False)
        story.goes_on("admitted by queue research", "running again")


def test_nomad_does_not_replace_a_drained_batch_job(runlens, lab):
    nomad = Nomad(lab.start_nomad())
    work = batch("crunch", "exec sleep 3000")
    work["TaskGroups"][0]["Tasks"][0]["KillTimeout"] = SECOND
    nomad.submit(work)
    story = Story(runlens.inside(nomad.lab), "nomad/crunch")
    story.goes_on("running")
    nomad("node", "drain", "-self", "-enable", "-force", "-yes")
    story.goes_on("disrupted", "v0 failed: it was stopped", "disrupted")
    assert story.watch.wait() == 1
    why = runlens.inside(nomad.lab).json("why", "nomad/crunch")
    assert (why["lifecycle"], why["cause"], "by a drain" in why["summary"]) == ("failed", "disrupted", True)
