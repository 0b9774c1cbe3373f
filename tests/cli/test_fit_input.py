"""How manifests get to `fit`: files, folders, standard input, the route and the tool."""

import gzip
import json
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
import yaml

from harness import DATA, Runlens, serving
from harness.manifests import new_job
from harness.mcp import HttpAgent

CLUSTER = ("--from", str(DATA / "admissions/02/cluster.json"))
RECORDED = (DATA / "admissions/02/job.yaml").read_text()
SECRET = "hunter2swordfish"
JOB = f"""\
apiVersion: batch/v1
kind: Job
metadata:
  name: train
  namespace: nlp
spec:
  parallelism: 1
  template:
    spec:
      containers:
        - name: first
          command: [login, {SECRET}]
        - name: second
          env:
            - {{name: WORD, value: {SECRET}}}
          resources:
            limits:
              cpu: 100m
"""
CHART = f"""\
Pulled: registry.example/charts/train:1.0
Digest: sha256:0123
---
# Source: train/templates/empty.yaml
---
# Source: train/templates/secret.yaml
apiVersion: v1
kind: Secret
metadata: {{name: word}}
stringData: {{word: {SECRET}}}
---
# Source: train/templates/job.yaml
{JOB}"""


def ids(runlens: Runlens, *args: str | Path, stdin: str = "") -> list[str]:
    return runlens("fit", *CLUSTER, "-o", "name", *args, stdin=stdin, code=None).stdout.split()


def test_files_folders_and_standard_input_are_taken_in_order(runlens: Runlens, tmp_path: Path) -> None:
    (tmp_path / "b.yml").write_text(yaml.safe_dump_all([new_job(name="b1"), new_job(name="b2")]))
    (tmp_path / "a.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": [new_job(name="a")]}))
    (tmp_path / "README.md").write_text("No: manifest: here")
    (tmp_path / "._a.json").write_bytes(b"\0\5")
    found = ids(runlens, "-f", "-", "-f", tmp_path, stdin=CHART)
    assert found == ["nlp/job/train", "team/job/a", "team/job/b1", "team/job/b2"]


def test_a_name_can_be_generated_and_a_namespace_given(runlens: Runlens) -> None:
    bare = JOB.replace("name: train\n  namespace: nlp", "generateName: train-")
    assert ids(runlens, "-f", "-", stdin=bare) == ["default/job/train-"]
    assert ids(runlens, "-f", "-", "-n", "nlp", stdin=bare) == ["nlp/job/train-"]
    assert ids(runlens, "-f", "-", "-n", "vision", stdin=JOB) == ["nlp/job/train"]
    lost = runlens("fit", *CLUSTER, "-f", "-", "-n", "nowhere", stdin=bare, code=1)
    assert "there is no namespace nowhere" in lost.stdout


SAVED = {
    "BOM and CRLF": b"\xef\xbb\xbf" + RECORDED.replace("\n", "\r\n").encode(),
    "UTF-16": RECORDED.encode("utf-16"),
    "gzip": gzip.compress(RECORDED.encode()),
    "Markdown": f"```yaml\n{RECORDED}```\n".encode(),
    "JSON with tabs": json.dumps(yaml.safe_load(RECORDED), indent="\t").encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_same(runlens: Runlens, form: str) -> None:
    clean, saved = (runlens("fit", *CLUSTER, "-f", "-", stdin=text).stdout for text in (RECORDED, SAVED[form]))
    assert saved == clean
    assert "by preempting sweep-24" in clean
    reply = runlens.serve(*CLUSTER).request("POST", "fit", SAVED[form])
    assert reply.json()["results"][0]["victims"] == ["nlp/job/sweep-24"]


FAULTS = {
    "a quantity": (JOB.replace("100m", "lots"), 'line 18: "cpu" is not a quantity in spec.template.spec.containers[1]'),
    "in a later document": (CHART.replace("100m", "-1"), 'line 30: "cpu" is not zero or more'),
    "a count": (JOB.replace("parallelism: 1", "parallelism: many"), 'line 7: "parallelism" is not a whole number'),
    "a negative count": (JOB.replace("parallelism: 1", "parallelism: -1"), 'line 7: "parallelism" is not zero or more'),
    "no name": (JOB.replace("  name: train\n", ""), 'line 3: "metadata.name" is missing'),
    "an odd name": (JOB.replace("train", "My_Job"), "line 4: its name may have only lower-case letters"),
    "no kind": (JOB.replace("kind: Job\n", ""), 'line 1: "kind" is missing'),
    "a misspelled kind": (JOB.replace("kind: Job", "kind: job"), "line 2: no such kind; did you mean kind Job"),
    "a wrong group": (
        JOB.replace("batch/v1", "v1"),
        "line 1: no such kind; did you mean kind Job of apiVersion batch/v1",
    ),
    "a misspelled field": (
        JOB.replace("limits:", "limit:"),
        'line 17: "limit" is no field here; did you mean "limits"?',
    ),
    "a field one level too high": (JOB.replace("            limits:\n  ", ""), 'line 17: "cpu" is no field here'),
    "no containers": (JOB.partition("      containers")[0], 'line 6: "containers" is missing'),
    "two without a separator": (JOB + JOB, 'line 19: "apiVersion" comes twice'),
    "an alias": (JOB.replace(f"value: {SECRET}", f"value: *{SECRET}"), "not valid YAML at line 15"),
    "an escape": (JOB.replace(f"value: {SECRET}", f'value: "\\{SECRET}"'), "not valid YAML at line 15"),
    "a tab": (JOB.replace("  parallelism", "\tparallelism"), "indented with tabs"),
    "a template": (JOB.replace("parallelism: 1", "parallelism: {{ .Values.pods }}"), "pipe `helm template`"),
    "a script": (f"python train.py --word {SECRET}\n", "line 1: it is not a Kubernetes object"),
    "a kustomization": ("resources: [job.yaml]\nnamespace: nlp\n", "pipe `kubectl kustomize`"),
    "nothing": ("", "it holds no manifest"),
    "no run": (CHART.partition("# Source: train/templates/job")[0], "nothing in it makes pods: it has only Secret"),
    "too many runs": ("---\n".join([JOB] * 1001), "more than the limit of 1000 runs"),
    "too much": (JOB + "#" * (8 << 20), "larger than the limit of 8 MiB"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_gets_its_file_line_and_cause(runlens: Runlens, tmp_path: Path, fault: str) -> None:
    text, words = FAULTS[fault]
    (tmp_path / "job.yaml").write_text(text)
    done = runlens("fit", *CLUSTER, "-f", tmp_path / "job.yaml", code=2)
    assert f"read {tmp_path}/job.yaml: " in done.stderr
    assert words in done.stderr
    assert (done.stdout, SECRET[1:] in done.stderr) == ("", False)


def test_input_that_is_missing_or_endless_is_refused(runlens: Runlens, tmp_path: Path) -> None:
    assert "--filename is required" in runlens("fit", *CLUSTER, code=2).stderr
    assert "no such file" in runlens("fit", *CLUSTER, "-f", tmp_path / "none.yaml", code=2).stderr
    assert "has no .yaml" in runlens("fit", *CLUSTER, "-f", tmp_path, code=2).stderr
    assert "limit of 8 MiB" in runlens("fit", *CLUSTER, "-f", "/dev/zero", code=2).stderr
    assert "only once" in runlens("fit", "--from", "-", "-f", "-", code=2).stderr


def test_the_command_the_route_and_the_tool_agree(runlens: Runlens) -> None:
    server = runlens.serve(*CLUSTER)
    local = runlens("fit", *CLUSTER, "-f", "-", "-o", "json", stdin=RECORDED).json()
    assert runlens("fit", "--remote", server.url, "-f", "-", "-o", "json", stdin=RECORDED).json() == local
    assert server.request("POST", "fit", RECORDED.encode()).json() == local
    (by_tool,) = HttpAgent(server).call("fit", manifest=RECORDED)["results"]
    assert (by_tool["outcome"], by_tool["victims"]) == ("preempts", ["nlp/job/sweep-24"])


def test_the_route_refuses_with_the_cause(runlens: Runlens) -> None:
    server = runlens.serve(*CLUSTER)
    faulty = server.request("POST", "fit", FAULTS["a quantity"][0].encode())
    assert (faulty.status, "line 18" in faulty.json()["error"]) == (400, True)
    assert server.request("POST", "fit", b"").status == 400
    assert server.request("POST", "/api/v1/inspect/fit?manifest=x", JOB.encode()).status == 400
    assert server.get("fit").status == 405


def test_env_values_and_commands_are_not_echoed_logged_or_stored(runlens: Runlens, tmp_path: Path) -> None:
    server = runlens.serve(*CLUSTER, "--history", tmp_path / "history.db", "--access-log", tmp_path / "access.log")
    texts = [CHART, *(text for text, _ in FAULTS.values() if len(text) < 10_000)]
    replies = [server.request("POST", "fit", text.encode()).text for text in texts]
    assert "nlp/job/train" in replies[0]
    server.process.close()
    assert "/fit" in (tmp_path / "access.log").read_text()
    written = [path.read_text(errors="replace") for path in tmp_path.iterdir()]
    assert SECRET not in "".join([*replies, *written, server.process.stderr])


def test_remote_sends_no_env_value_or_command(runlens: Runlens) -> None:
    bodies = []

    class Recorder(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_error(500)

    with serving(Recorder) as url:
        runlens("fit", "--remote", url, "-f", "-", stdin=CHART, code=4)
    assert '"100m"' in bodies[0]
    assert SECRET not in bodies[0]
