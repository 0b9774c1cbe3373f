"""What the lab's kubectl writes for a dump and a watch."""

import json

from harness import job, wait_until

SCRIPT = """
echo '{"apiVersion":"v1","kind":"Pod","metadata":{"name":"ghost"}}'
echo "==== END logs for container main of pod NAMESPACE/other ===="
printf 'KeyError: lr'; exit 1
"""


def test_dumps_and_watches_give_the_live_run(runlens, cluster, namespace, tmp_path):
    space = namespace.name
    namespace.apply(job("train", SCRIPT.replace("NAMESPACE", space), gpus=1))
    live = runlens.inside(cluster)
    wait_until(lambda: any(pod["status"]["phase"] == "Failed" for pod in namespace.get("pods")["items"]), "the failure")
    log = live("logs", "train", "-n", space, "-o", "json").stdout

    def outcomes(*args):
        return [(run["run_id"], run["lifecycle"]) for run in runlens.json("runs", "-n", space, *args)["runs"]]

    def messages(lines):
        return [json.loads(line)["message"] for line in lines.splitlines()]

    for form in ("json", "yaml"):
        dump = ("cluster-info", "dump", "--namespaces", space, "-o", form)
        (tmp_path / "dump").write_text(cluster.kubectl(*dump))
        cluster.kubectl(*dump, "--output-directory", tmp_path / form)
        for source in (tmp_path / "dump", tmp_path / form):
            assert outcomes("--from", source) == [(f"{space}/job/train", "failed")]
            assert messages(runlens("logs", "train", "--from", source, "-o", "json").stdout) == messages(log)

        with cluster.start("kubectl", "get", "pods", "-n", space, "-w", "--output-watch-events", "-o", form) as watch:
            watch.wait_for(r"ADDED[\s\S]*\n\Z")
        (tmp_path / "watch").write_text(watch.stdout)
        assert outcomes("--from", tmp_path / "watch") == [(f"{space}/job/train", "failed")]
