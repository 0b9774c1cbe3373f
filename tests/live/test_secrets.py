"""What a real kubelet repeats of a pod's probes and command."""

from harness import container, pod, wait_until

PROBES = {
    "output": {"exec": {"command": ["sh", "-c", "echo 'no reply from redis://app:FAKE-pass-1@cache:6379'; false"]}},
    "command": {"exec": {"command": ["sh", "-c", "sleep 9; mysqladmin ping -uroot -pFAKEpass2"]}},
    "url": {"httpGet": {"port": 8080, "path": "/health?token=FAKEpass3"}},
}


def test_probes_and_a_failed_start_leak_nothing(runlens, cluster, namespace, tmp_path):
    pods = [
        pod(name, containers=[container() | {"readinessProbe": probe | {"periodSeconds": 1}}])
        for name, probe in PROBES.items()
    ]
    namespace.apply(*pods, pod("start", containers=[container() | {"command": ["redis-cli -a FAKEpass4 ping"]}]))

    def all_are_told():
        events = namespace.kubectl("get", "events", "-o", "json")
        return all(secret in events for secret in ("FAKE-pass-1", "FAKEpass2", "FAKEpass3", "FAKEpass4"))

    wait_until(all_are_told, "an event with each secret")
    live = runlens.inside(cluster)
    live("snapshot", tmp_path, "-n", namespace.name)
    saved = (tmp_path / "cluster.json").read_text()
    assert all(mark in saved for mark in ("app:***@cache", "-p***", "token=***", "-a *** ping"))
    said = [live("why", name, "-n", namespace.name, "-o", "json", code=None).stdout for name in [*PROBES, "start"]]
    assert "-a *** ping" in said[-1]
    assert "FAKE" not in "".join([saved, *said, live("inventory", "-n", namespace.name, "-o", "json").stdout])
