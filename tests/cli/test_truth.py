"""The recording and the cases give their labelled answers, whatever the order and the names."""

import json
import random
import re
from pathlib import Path

import pytest

from harness import wait_until
from harness.paths import ROOT

DATA = ROOT / "tests/data"
FOLDERS = [
    DATA / "research-cluster",
    *sorted(path.parent for kind in ("cases", "training-failures") for path in DATA.glob(f"{kind}/*/truth.json")),
]
each_folder = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


def truth_of(folder):
    truth = json.loads((folder / "truth.json").read_text())
    return {"runs": truth} if isinstance(truth, list) else truth


def run_id(run):
    kind = run["id"].split("/")[1] if "id" in run else run["kind"].lower()
    return f"{run['namespace']}/{kind}/{run['name']}"


def check(runlens, folder, original):
    """The words are looked for under the names of `original`, of which `folder` can be a renamed copy."""
    truth = truth_of(folder)
    server = runlens.serve("--from", folder)
    inventory = server.json("inventory")
    no_nodes = ["GPUs are not counted, because the nodes were not read"]
    # Most inputs have one namespace or one run, and their answers say so.
    errors = [line for line in inventory["errors"] if not re.search("unless it was saved with -A|^the snapshot ", line)]
    assert errors == ([] if '"Node"' in (folder / "cluster.json").read_text() else no_nodes)
    assert {run["run_id"] for run in inventory["runs"]} == {run_id(run) for run in truth["runs"]}
    assert truth.get("gpus", {}).items() <= inventory["cluster"]["gpus"].items()
    for run, words in zip(truth["runs"], truth_of(original)["runs"], strict=True):
        why = server.json("why", run_id=run_id(run))
        for key, value in (why | {"culprit": (why["culprit"] or {}).get("name")}).items():
            if key in ("lifecycle", "cause", "culprit"):
                assert value in run.get(f"{key}s_ok", [run[key]]), why
        if words.get("must_say") or words.get("must_not_say"):
            printed = runlens("why", run_id(run), "--from", folder).stdout
            assert len(printed.splitlines()) <= 15
            text = " ".join(printed.replace(str(folder), "").replace("│", "").split())
            text = text if folder == original else re.sub(r"\b[bdkqz]\dx-", "", text)
            assert [pattern for pattern in words.get("must_say", []) if not re.search(pattern, text, re.I)] == [], text
            assert [pattern for pattern in words.get("must_not_say", []) if re.search(pattern, text, re.I)] == [], text


def shuffled(value, generator):
    """Object keys, conditions and statuses in another order."""
    if isinstance(value, list):
        return [shuffled(item, generator) for item in value]
    if not isinstance(value, dict):
        return value
    members = [(key, shuffled(item, generator)) for key, item in value.items()]
    for key, item in members:
        if key in ("items", "conditions", "containerStatuses", "initContainerStatuses") and item:
            generator.shuffle(item)
    return dict(generator.sample(members, len(members)))


def renamer(objects, generator):
    """Gives each object's name a random start wherever it stands as a whole word, and each UID a new value."""
    kept = {"batch", "default", "main", "kube-system", "training", "trainig"}
    names = {o["metadata"]["name"] for o in objects if o["kind"] != "Event"} - kept
    new = {name: f"{generator.choice('bdkqz')}{generator.randrange(10)}x-{name}" for name in sorted(names)}
    # A pod that is gone has its owner's name too.
    gone = {o["involvedObject"]["name"] for o in objects if o["kind"] == "Event"} - names
    new |= {
        pod: new[name] + pod.removeprefix(name) for name in sorted(names) for pod in gone if pod.startswith(f"{name}-")
    }
    new |= {o["metadata"]["uid"]: f"{generator.getrandbits(64):016x}" for o in objects}
    whole_word = re.compile(r"(?<![\w.-])[a-z0-9][\w.-]*(?<!\.)(?![\w-])")
    return lambda text: whole_word.sub(lambda word: new.get(word[0], word[0]), text)


@each_folder
def test_answers_are_the_labelled_ones(runlens, folder):
    check(runlens, folder, folder)


@each_folder
def test_answers_survive_shuffling_and_renaming(runlens, folder, tmp_path):
    generator = random.Random(folder.name)
    cluster = json.loads((folder / "cluster.json").read_text())
    rename = renamer(cluster["items"], generator)
    (tmp_path / "cluster.json").write_text(rename(json.dumps(shuffled(cluster, generator))))
    if (folder / "snapshot.json").exists():
        (tmp_path / "snapshot.json").write_text(rename((folder / "snapshot.json").read_text()))
    (tmp_path / "truth.json").write_text(rename((folder / "truth.json").read_text()))
    for log in folder.glob("logs/*/*/*.log"):
        namespace, pod, file = log.parts[-3:]
        container, _, ending = file.partition(".")
        target = tmp_path / Path("logs", rename(namespace), rename(pod), f"{rename(container)}.{ending}")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(log.read_bytes())
    assert truth_of(tmp_path)["runs"] != truth_of(folder)["runs"]
    check(runlens, tmp_path, folder)


def test_every_troubled_row_has_a_cause_without_logs(runlens):
    rows = {run["run_id"]: run for run in runlens.json("runs", "--demo")["runs"]}
    for run in truth_of(FOLDERS[0])["runs"]:
        plainer = "application_error" if run["cause"] == "gpu_out_of_memory" else run["cause"]
        assert rows[run_id(run)]["cause"] == plainer


def test_every_answer_fits_fifteen_lines_and_a_healthy_one_takes_one(runlens):
    for run in truth_of(FOLDERS[0])["runs"]:
        lines = runlens("why", run_id(run), "--demo", env={"COLUMNS": "60"}).stdout.splitlines()
        assert len(lines) <= (15 if run["cause"] else 1), lines


def test_a_server_shows_the_cause_from_the_logs_everywhere(runlens):
    server = runlens.serve("--demo")
    rows = wait_until(lambda: server.json("runs", cause="gpu_out_of_memory")["runs"], "the sharper cause")
    assert [row["summary"] for row in rows] == ["rank 2 ran out of GPU memory"]
    assert server.json("summary")["causes"]["gpu_out_of_memory"] == 1


def test_the_manual_explains_exactly_the_causes_that_exist(runlens):
    parameters = runlens.serve("--demo").json("/openapi.json")["paths"]["/api/v1/inspect/runs"]["get"]["parameters"]
    schema = next(parameter["schema"] for parameter in parameters if parameter["name"] == "cause")
    explained = re.findall(r"^\| `(\w+)`", (ROOT / "docs/causes.md").read_text(), re.MULTILINE)
    assert set(explained) == set(schema["items"]["enum"])
