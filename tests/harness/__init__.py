"""Runs runlens and the lab for tests and benchmarks. tests/conftest.py turns these into fixtures."""

from harness.builders import container, job, pod
from harness.lab import Lab, Namespace
from harness.paths import DATA, ROOT
from harness.process import Process
from harness.program import Output, Runlens, Server
from harness.waiting import wait_until
from harness.web import Reply, request, serving

__all__ = [
    "DATA",
    "ROOT",
    "Lab",
    "Namespace",
    "Output",
    "Process",
    "Reply",
    "Runlens",
    "Server",
    "container",
    "job",
    "pod",
    "request",
    "serving",
    "wait_until",
]
