"""Each run, queue and node that a verdict names has a reference, and each reference leads to something."""

import json
import re

import pytest

from harness import DATA

FOLDERS = [DATA / "research-cluster", *sorted(path.parent for path in DATA.glob("cases/*/truth.json"))]
KINDS_WITH_A_PAGE = ("Node", "ClusterQueue", "LocalQueue", "Queue")
# Its operator's message is the whole of this one's summary.
QUOTED_SUMMARIES = {"features/workflow/daily-refresh-p4n7c"}


def own_words(why):
    """The parts of a verdict's sentences, without commands and without what it quotes from the cluster."""
    quotes_cluster = re.compile(r"\w+( \d+ times, last)? \w+ ago: ").match
    evidence = [item for item in why["evidence"] if item["source"] != "log" and not quotes_cluster(item["text"])]
    advice = [step for step in why["steps"] if step["kind"] == "advice"]
    summary = [] if why["run_id"] in QUOTED_SUMMARIES else why["summary_parts"]
    for item in [*evidence, *advice]:
        assert "".join(part["text"] for part in item["parts"]) == item["text"]
    return [*summary, *(part for item in [*evidence, *advice] for part in item["parts"])]


def question_about(reference):
    kind, namespace, name = reference["kind"], reference["namespace"], reference["name"]
    if reference["run_id"]:
        return "run", {"run_id": reference["run_id"]}
    if kind == "Node":
        return "nodes", {"name": name}
    return "queues", {
        "name": {"ClusterQueue": f"clusterqueue/{name}", "LocalQueue": f"{namespace}/{name}"}.get(kind, name)
    }


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_names_have_references_that_lead_somewhere(runlens, folder):
    objects = json.loads((folder / "cluster.json").read_text())["items"]
    server = runlens.serve("--from", folder, "--history", "off")
    runs = server.json("inventory")["runs"]
    places = {item["metadata"]["name"] for item in objects if item["kind"] in KINDS_WITH_A_PAGE}
    references = {}
    for run in runs:
        why = server.json("why", run_id=run["run_id"])
        names = places | {other["name"] for other in runs if other["name"] != run["name"]}
        parts = own_words(why)
        plain = [part["text"] for part in parts if "reference" not in part]
        assert [(word, text) for text in plain for word in re.findall(r"[\w.-]*\w", text) if word in names] == []
        named = [why["culprit"], *(part.get("reference") for part in parts)]
        references |= {
            json.dumps(one): one for one in named if one and (one["run_id"] or one["kind"] in KINDS_WITH_A_PAGE)
        }
    for reference in references.values():
        route, query = question_about(reference)
        assert (server.get(route, **query).status == 200) != reference.get("missing", False), reference
