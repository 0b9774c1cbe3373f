"""Ages and GPU-hours go by the cluster's clock, whatever this machine's says."""

import time
from datetime import datetime

import pytest

from harness import wait_until
from harness.builders import job


def seconds_off(reply):
    return abs(datetime.fromisoformat(reply["observed_at"]).timestamp() - time.time())


def test_a_fast_clock_does_not_age_a_fresh_job(runlens, namespace):
    began = time.time()
    namespace.apply(job("fresh", gpus=4))
    skewed = runlens.inside(namespace.lab).with_clock("+3h")
    wait_until(lambda: skewed.json("why", "fresh", "-n", namespace.name)["lifecycle"] == "active", "the Job to run")
    why = skewed.json("why", "fresh", "-n", namespace.name)
    assert seconds_off(why) < 60
    assert "printed nothing" not in why["summary"]
    assert "3h" not in skewed("runs", "-n", namespace.name).stdout

    server = skewed.serve("-n", namespace.name)

    def gpu_hours():
        return sum(row["gpu_hours"] for row in server.json("usage", by="run")["rows"])

    assert wait_until(gpu_hours, "the Job's usage") <= 4 * (time.time() - began + 5) / 3600


@pytest.mark.parametrize("offset", ["+3h", "-3h"])
def test_nomad_has_the_time_too(runlens, nomad, offset):
    assert seconds_off(runlens.inside(nomad).with_clock(offset).json("runs")) < 60
