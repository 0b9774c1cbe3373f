"""Kubernetes and Nomad in a lab, each behind a FaultProxy, with random changes to make and parts to restart."""

import http.client
import itertools
import json
import random
import ssl
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from harness.builders import Json, job, node, pod, schemaless_crd
from harness.fault_proxy import KUBERNETES_REFUSALS, NOMAD_REFUSALS, Fault, FaultProxy
from harness.kubeconfig import write_kubeconfig
from harness.lab import NOMAD_ADDRESS, Lab
from harness.nomad import batch, service
from harness.waiting import wait_until
from harness.web import Reply, request, serving

DOWN_SECONDS = "3"
_numbers = itertools.count(1)


class Subject(ABC):
    """Changes go straight to the server. Use it inside `with lab.network()`."""

    address: str
    faults: tuple[Fault, ...]
    tls: ssl.SSLContext | None = None
    proxy: FaultProxy

    def __init__(self, lab: Lab, chance: random.Random) -> None:
        self.lab = lab
        self.chance = chance
        self.runs: list[str] = []  # Those that are there now, but for the lasting ones.
        self.lasting: set[str] = set()

    @abstractmethod
    def proxied(self, folder: Path) -> AbstractContextManager[dict[str, str]]:
        """Serves the proxy, and yields the variables that point runlens at it."""

    @abstractmethod
    def upsets(self) -> dict[str, Callable[[], object]]:
        """What can happen to the system itself, by name."""

    @abstractmethod
    def add(self, name: str) -> None: ...

    @abstractmethod
    def alter(self, name: str) -> None: ...

    @abstractmethod
    def remove(self, name: str) -> None: ...

    def add_lasting(self) -> None:
        name = f"lasting-{next(_numbers)}"
        self.add(name)
        self.lasting.add(name)

    def change(self) -> None:
        """Adds a run, and alters and removes some."""
        self.runs.append(f"run-{next(_numbers)}")
        self.add(self.runs[-1])
        self.alter(self.chance.choice(self.runs))
        if len(self.runs) > self.chance.randint(1, 5):
            self.remove(self.runs.pop(self.chance.randrange(len(self.runs) - 1)))

    def mend(self) -> None:
        self.proxy.mend()

    def call(self, method: str, path: str, body: Json | None = None) -> Any:
        kind = "merge-patch+json" if method == "PATCH" else "json"
        sent = None if body is None else json.dumps(body).encode()

        def accepted() -> Reply:  # A server that has just started can still refuse.
            reply = request(self.address + path, method, sent, {"Content-Type": f"application/{kind}"}, self.tls)
            assert reply.status < 300, reply.text
            return reply

        return wait_until(accepted, f"{method} {path}", interval=1).json()


class KubernetesSubject(Subject):
    """Each run is a Job with one pod, on a node of its own."""

    address = "https://127.0.0.1:6443"
    faults = tuple(Fault)
    JOBS = "/apis/batch/v1/namespaces/default/jobs"
    PODS = "/api/v1/namespaces/default/pods"
    CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"

    def __init__(self, lab: Lab, chance: random.Random) -> None:
        super().__init__(lab, chance)
        self.tls = ssl.create_default_context(cafile=lab.pki / "ca.crt")
        self.tls.load_cert_chain(lab.pki / "admin.crt", lab.pki / "admin.key")
        self.proxy = FaultProxy(
            lambda: http.client.HTTPSConnection("127.0.0.1:6443", context=self.tls),
            KUBERNETES_REFUSALS,
            random.Random(chance.random()),
        )
        self.has_crd = False

    @contextmanager
    def proxied(self, folder: Path) -> Iterator[dict[str, str]]:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.lab.pki / "apiserver.crt", self.lab.pki / "apiserver.key")
        self.token_file = folder / "token"
        self._issue_token()
        with serving(self.proxy.handler(), tls) as url:
            cluster = {"server": url, "certificate-authority": str(self.lab.pki / "ca.crt")}
            yield {"KUBECONFIG": str(write_kubeconfig(folder / "config", cluster, {"tokenFile": "token"}))}

    def upsets(self) -> dict[str, Callable[[], object]]:
        return {
            "restart the API server": lambda: self.lab.control("restart-apiserver", DOWN_SECONDS),
            "restart etcd": lambda: self.lab.control("restart-etcd", DOWN_SECONDS),
            "install or remove a CRD": self._toggle_crd,
        }

    def add(self, name: str) -> None:
        self.call("POST", "/api/v1/nodes", node(name, gpus=8))
        uid = self.call("POST", self.JOBS, job(name, gpus=2))["metadata"]["uid"]
        member = pod(name, gpus=2, nodeName=name)
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": uid, "controller": True}
        member["metadata"]["ownerReferences"] = [owner]
        self.call("POST", self.PODS, member)

    def alter(self, name: str) -> None:
        main = {"name": "main", "ready": True, "restartCount": self.chance.randrange(3), "state": {"running": {}}}
        self.call("PATCH", f"{self.PODS}/{name}/status", {"status": {"phase": "Running", "containerStatuses": [main]}})
        self.call("PATCH", f"/api/v1/nodes/{name}", {"spec": {"unschedulable": self.chance.random() < 0.5}})

    def remove(self, name: str) -> None:
        for collection in (self.PODS, self.JOBS, "/api/v1/nodes"):
            self.call("DELETE", f"{collection}/{name}?gracePeriodSeconds=0&propagationPolicy=Background")

    def mend(self) -> None:
        if self.proxy.fault is Fault.EXPIRED:
            self._issue_token()
        super().mend()

    def _issue_token(self) -> None:
        self.proxy.token = f"token-{next(_numbers)}"
        self.token_file.write_text(self.proxy.token)

    def _toggle_crd(self) -> None:
        crd = schemaless_crd("jobset.x-k8s.io", "JobSet", versions=("v1alpha2",))
        self.has_crd = not self.has_crd
        if self.has_crd:
            self.call("POST", self.CRDS, crd)
            custom = {"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "metadata": {"name": "custom"}}
            self.call("POST", "/apis/jobset.x-k8s.io/v1alpha2/namespaces/default/jobsets", custom)
        else:
            self.lab.kubectl("delete", "crd", crd["metadata"]["name"])


class NomadSubject(Subject):
    address = NOMAD_ADDRESS
    faults = tuple(fault for fault in Fault if fault is not Fault.GONE)

    def __init__(self, lab: Lab, chance: random.Random) -> None:
        super().__init__(lab, chance)
        self.proxy = FaultProxy(
            lambda: http.client.HTTPConnection(NOMAD_ADDRESS.removeprefix("http://")),
            NOMAD_REFUSALS,
            random.Random(chance.random()),
        )

    @contextmanager
    def proxied(self, folder: Path) -> Iterator[dict[str, str]]:
        with serving(self.proxy.handler()) as url:
            yield {"NOMAD_ADDR": url}

    def upsets(self) -> dict[str, Callable[[], object]]:
        return {"restart Nomad": lambda: self.lab.control("restart-nomad", DOWN_SECONDS)}

    def add(self, name: str) -> None:
        misplaced = {**service(name), "Constraints": [{"LTarget": "${meta.rack}", "Operand": "=", "RTarget": "none"}]}
        jobs = [service(name), batch(name, "true"), batch(name, "exit 3"), misplaced]
        self.call("POST", "/v1/jobs", {"Job": self.chance.choice(jobs)})

    def alter(self, name: str) -> None:
        if self.chance.random() < 0.3:
            self.call("DELETE", f"/v1/job/{name}")

    def remove(self, name: str) -> None:
        self.call("DELETE", f"/v1/job/{name}?purge=true")
