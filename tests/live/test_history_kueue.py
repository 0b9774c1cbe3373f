"""History and usage across a real Kueue's preemption."""

from datetime import datetime

import pytest

from harness import job, wait_until
from harness.kueue import cluster_queue, kueue_object, local_queue, real_kueue, start_kueue
from harness.past import recorded

pytestmark = pytest.mark.skipif(not real_kueue(), reason="needs KUEUE_BIN and KUEUE_MANIFESTS")
QUEUED = {"kueue.x-k8s.io/queue-name": "training"}


def test_a_preempted_attempt_is_lost_and_its_wait_counted(runlens, start_lab):
    with start_lab(nodes=1) as lab:
        start_kueue(lab, *real_kueue())
        queue = cluster_queue("research", 4)
        queue["spec"]["preemption"] = {"withinClusterQueue": "LowerPriority"}
        urgent = {**kueue_object("WorkloadPriorityClass", "urgent", {}), "value": 100}
        del urgent["spec"]
        lab.apply(kueue_object("ResourceFlavor", "gpu", {}), queue, urgent, local_queue("default/training", "research"))
        server = runlens.inside(lab).serve()

        def hours(name):
            return next(row for row in server.json("usage", by="run")["rows"] if row["key"].endswith(name))

        lab.apply(job("low", gpus=4, labels=QUEUED), namespace="default")
        recorded(server, "low", lifecycle="active")
        wait_until(lambda: hours("low")["gpu_hours"] * 3600 >= 4 * 5, "some time to lose")
        labels = {**QUEUED, "kueue.x-k8s.io/priority-class": "urgent"}
        lab.apply(job("high", "sleep 8", gpus=4, labels=labels), namespace="default")
        recorded(server, "low", cause="preempted")
        recorded(server, "high", lifecycle="ended")
        recorded(server, "low", lifecycle="active")
        (workload,) = (w for w in lab.get("workloads", "-n", "default")["items"] if "-low-" in w["metadata"]["name"])
        lab.kubectl("delete", "job", "low", "high", "-n", "default")
        low = recorded(server, "low", deleted_at=...)

        events = [moment["event"] for moment in low["timeline"]]
        assert events == ["created", "admitted", "started", "evicted", "admitted", "started", "deleted"]
        first, second = sorted(low["pods"], key=lambda pod: pod["placed_at"])
        lost, kept = (4 * (pod["ended_at"] - pod["placed_at"]) / 3600 for pod in (first, second))
        figures = [hours("low")[name] for name in ("gpu_hours", "preempted_gpu_hours", "failed_gpu_hours")]
        assert figures == pytest.approx([lost + kept, lost, 0], abs=1e-5)
        admitted = next(c["lastTransitionTime"] for c in workload["status"]["conditions"] if c["type"] == "Admitted")
        waited = datetime.fromisoformat(admitted).timestamp() - first["ended_at"]
        assert waited >= 8 and hours("low")["waiting_hours"] * 3600 == pytest.approx(waited, abs=4)
        assert [row["key"] for row in server.json("usage")["rows"]] == ["research"]
