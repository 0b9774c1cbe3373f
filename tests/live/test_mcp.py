"""One `runlens mcp` process over the life of a real run."""

from harness import job, wait_until
from harness.mcp import stdio_agent


def test_a_long_lived_process_follows_the_cluster(runlens, cluster, namespace):
    with stdio_agent(runlens.inside(cluster), "-n", namespace.name) as agent:
        assert agent.call("runs")["runs"] == []
        namespace.apply(job("train", "echo HF_TOKEN=abcdefgh12345678; echo 'ValueError: bad shape'; exit 3"))
        wait_until(lambda: agent.call("runs", lifecycle="failed")["runs"], "the failure")
        why = agent.call("why", run_id="train")
        assert why["cause"] == "application_error"
        assert any("bad shape" in part["text"] for part in why["evidence"])
        lines = [record["message"] for record in agent.call("logs", run_id="train")["records"]]
        assert lines == ["ValueError: bad shape", "HF_TOKEN=***"]
        namespace.kubectl("delete", "job", "train", "--cascade=foreground")
        wait_until(lambda: not agent.call("runs")["runs"], "the run to go")
