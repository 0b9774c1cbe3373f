"""A claim that the real scheduler cannot allocate."""

from harness import wait_until

API = "resource.k8s.io/v1"
DRIVER = "gpu.example.com"


def made(api, kind, name, spec, **metadata):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}


def claiming(lab, namespace, name, count):
    request = {"name": "gpus", "exactly": {"deviceClassName": DRIVER, "count": count}}
    lab.apply(made(API, "ResourceClaim", name, {"devices": {"requests": [request]}}, namespace=namespace))
    main = {"name": "main", "image": "localhost/busybox:lab", "resources": {"claims": [{"name": "gpus"}]}}
    spec = {"containers": [main], "resourceClaims": [{"name": "gpus", "resourceClaimName": name}]}
    lab.apply(made("v1", "Pod", name, spec, namespace=namespace))
    wait_until(lambda: lab.kubectl("get", "pod", name, "-n", namespace, "-o", "jsonpath={.status.conditions}"))


def test_devices_that_another_namespace_has_left_scattered(runlens, start_lab):
    with start_lab(nodes=2) as lab:
        lab.kubectl("create", "namespace", "other")
        lab.apply(made(API, "DeviceClass", DRIVER, {}))
        for node in ("gpu-1", "gpu-2"):
            pool = {"name": node, "generation": 1, "resourceSliceCount": 1}
            offer = {"driver": DRIVER, "nodeName": node, "pool": pool, "devices": [{"name": f"d{i}"} for i in range(8)]}
            lab.apply(made(API, "ResourceSlice", node, offer))
        wait_until(lambda: lab.kubectl("get", "serviceaccounts", "-n", "other", "-o", "name"))
        claiming(lab, "other", "first", 6)
        claiming(lab, "other", "second", 5)
        claiming(lab, "default", "wide", 4)
        claiming(lab, "default", "wider", 6)
        program = runlens.inside(lab)
        wait_until(lambda: program.json("why", "wide")["cause"] == "gpu_fragmentation")
        assert "needs 4 GPUs on one node; the 5 free are 3 + 2" in program.json("why", "wide")["summary"]
        causes = {run["name"]: run["cause"] for run in program.json("runs")["runs"]}
        assert causes == {"wide": "gpu_fragmentation", "wider": "insufficient_resources"}
