"""`fit` and `why` against a real Kueue, on seeded scenarios.

Each batch has 50 and takes some minutes. ADMISSION_BATCHES=0,1,2,3,4,5 runs 300. A scenario that disagrees is left in
the test's folder as a recording.
"""

import json
import os
import re
from pathlib import Path

import pytest

from harness.admissions import Stage, compare_with_fit, is_admitted
from harness.builders import Json
from harness.cohorts import generate_scenario
from harness.kueue import real_kueue
from harness.program import Runlens

pytestmark = pytest.mark.skipif(not real_kueue(), reason="needs KUEUE_BIN and KUEUE_MANIFESTS")

BATCH_SIZE = 50
FINAL, INITIAL = "LessThanOrEqualToFinalShare", "LessThanInitialShare"
STRATEGIES = ([], [FINAL, INITIAL], [], [FINAL], [], [INITIAL])  # With none, fair sharing is off.


def one_promise_each(runlens: Runlens, stage: Stage, folder: Path) -> dict[str, str]:
    """By a run that waits, the one whose end `why` says would get it its quota."""
    stage.save(folder, "later.json")
    workloads = stage.workloads()
    promises = {}
    for scenario in stage.scenarios:
        names = {
            run_id.rpartition("/")[2]: run_id for run_id in sorted(workloads) if run_id.startswith(f"{scenario.name}/")
        }
        for run_id in (each for each in names.values() if not is_admitted(workloads[each])):
            told = runlens("why", run_id, "--from", folder / scenario.name / "later.json").stdout
            if promise := re.search(r"It gets its quota once (\w+) ends", told):
                promises[run_id] = names[promise[1]]
                break
    return promises


def is_in_a_strict_queue(stage: Stage, workload: Json) -> bool:
    name = f"{workload['metadata']['namespace']}-{workload['spec']['queueName'].partition('-')[0]}"
    return bool(stage.lab.get("clusterqueue", name)["spec"]["queueingStrategy"] == "StrictFIFO")


@pytest.mark.parametrize("batch", [int(each) for each in os.environ.get("ADMISSION_BATCHES", "0,1").split(",")])
def test_kueue_does_what_was_foretold(runlens, start_lab, tmp_path, batch):
    strategies = STRATEGIES[batch % len(STRATEGIES)]
    with start_lab(nodes=0) as lab:
        stage = Stage(lab, [generate_scenario(seed) for seed in range(batch * BATCH_SIZE, (batch + 1) * BATCH_SIZE)])
        stage.set_up(real_kueue(), {"fairSharing": {"preemptionStrategies": strategies}} if strategies else {})

        # From the cluster itself, it reads Kueue's configuration too.
        first = stage.scenarios[0].candidate
        live = runlens.inside(lab)("fit", "-f", "-", "-o", "json", stdin=json.dumps(first), code=None)
        assert live.json()["results"] and "configuration" not in live.stdout

        recordings = stage.record_candidates(tmp_path)
        findings = {folder: finding for folder in recordings if (finding := compare_with_fit(runlens, folder))}
        print(*findings.items(), sep="\n")
        assert len(recordings) >= 0.9 * BATCH_SIZE
        assert {folder: finding for folder, finding in findings.items() if not finding.race} == {}
        assert len(findings) <= 0.1 * BATCH_SIZE

        promises = one_promise_each(runlens, stage, tmp_path)
        stage.end(promises.values())
        workloads = stage.workloads()
        broken = [run_id for run_id in promises if not is_admitted(workloads[run_id])]
        assert len(promises) >= 0.3 * BATCH_SIZE
        # A StrictFIFO head has a second before the parked Workloads are tried again, which a busy Kueue can miss.
        assert [run_id for run_id in broken if not is_in_a_strict_queue(stage, workloads[run_id])] == []
        assert len(broken) <= 2
