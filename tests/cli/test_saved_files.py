"""Each kind of file that runlens reads, in each form in which people save it, and past each limit."""

import gzip
import io
import itertools
import json
import os
import ssl
import subprocess
import threading
import zipfile
from contextlib import suppress

import pytest
import yaml

from harness import DATA, serving
from harness.certificates import issue_for_server
from harness.kubeconfig import write_kubeconfig
from harness.paths import BINARY
from test_kubeconfig import EmptyCluster

MIB = 1 << 20
OBJECTS = json.loads((DATA / "cases/amd-gpus-uncounted/cluster.json").read_text())["items"]
METRICS = '# TYPE kueue_pending_workloads gauge\nkueue_pending_workloads{cluster_queue="é😀",status="active"} 3\n'
COMMANDS = {
    "objects": ("inventory", "-o", "json", "--from"),
    "kubeconfig": ("runs", "-o", "json", "--kubeconfig"),
    "settings": ("runs", "--config"),
    "metrics": ("metrics", "--endpoint"),
}

WARNINGS = [
    "",
    "Warning: v1beta1 is deprecated: use {v1}\n\x1b[33;1mWarning:\x1b[0m so is this\n",
    "W1225 06:03:17.123456 1 gcp.go:120] WARNING: the gcp auth plugin is deprecated\n"
    "To learn more, consult https://cloud.example/kubectl-auth\n",
    "kubectl : Warning: Windows PowerShell wraps what comes\nfrom standard error\nAt line:1 char:1\n"
    "+ kubectl get 2>&1 > saved\n+ ~~~~~~~~~~~\n    + CategoryInfo : NotSpecified: (:) [], RemoteException\n \n",
]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]
# Each pair of values of a warning, an encoding, a line end and gzip is in some row.
FORMS = [
    (warning, encoding, "\r\n" if (i + j) % 2 else "\n", (i // 2 + j // 2 + j) % 2 == 1)
    for (i, warning), (j, encoding) in itertools.product(enumerate(WARNINGS), enumerate(ENCODINGS))
]


def saved(parts, warning, encoding, line_end, is_packed):
    """Each part is saved by itself, and then they are joined with cat."""
    # Prose that runs on from a warning can be told from data only above all of it.
    between = warning if warning.startswith("Warning") else ""
    texts = [warning + parts[0], *(between + part for part in parts[1:])]
    files = [text.replace("\n", line_end).encode(encoding) for text in texts]
    return b"".join(map(gzip.compress, files) if is_packed else files)


def as_json(*documents):
    return [json.dumps(document, indent=4) + "\n" for document in documents]


def as_yaml(*documents, start=True):
    return [yaml.safe_dump(document, explicit_start=start) for document in documents]


def a_list(items):
    return {"apiVersion": "v1", "items": items, "kind": "List", "metadata": {}}


def raw_lists(objects):
    for (version, kind), items in itertools.groupby(objects, lambda item: (item["apiVersion"], item["kind"])):
        bare = [{key: value for key, value in item.items() if key not in ("apiVersion", "kind")} for item in items]
        yield {"kind": f"{kind}List", "apiVersion": version, "items": bare}


def in_layouts(whole, *parts):
    layouts = {"JSON": as_json(whole), "YAML": as_yaml(whole, start=False)}
    return {**layouts, "concatenated JSON": as_json(*parts), "YAML documents": as_yaml(*parts)}


@pytest.fixture(scope="module")
def server():
    with serving(EmptyCluster) as url:
        yield url


@pytest.fixture(scope="module")
def layouts(tmp_path_factory, server):
    """For each kind of file, ways to write the same thing."""
    config = write_kubeconfig(tmp_path_factory.mktemp("kube") / "config", {"server": server}, namespace="vision")
    config = json.loads(config.read_text())
    settings = {"demo": True, "namespace": "vision-lab", "output": "name"}
    return {
        "objects": {
            **in_layouts(a_list(OBJECTS), *OBJECTS),
            "raw lists": as_json(*raw_lists(OBJECTS)),
            "raw lists in YAML": as_yaml(*raw_lists(OBJECTS)),
            "appended YAML objects": as_yaml(*OBJECTS, start=False),
            "appended YAML lists": as_yaml(a_list(OBJECTS[:1]), a_list(OBJECTS[1:]), start=False),
        },
        "kubeconfig": in_layouts(config, *({key: value} for key, value in config.items())),
        "settings": in_layouts(settings, *({key: value} for key, value in settings.items())),
        "metrics": {"text": [METRICS], "end": [METRICS + "# EOF\n"]},
    }


@pytest.mark.parametrize("kind", COMMANDS)
def test_each_layout_in_each_form_reads_as_the_clean_file(runlens, tmp_path, layouts, kind):
    def read(content):
        (tmp_path / "saved").write_bytes(content)
        output = runlens(*COMMANDS[kind], tmp_path / "saved", code=None)
        return (
            [line for line in output.stdout.splitlines() if "observed_at" not in line],
            output.stderr,
            output.returncode,
        )

    clean = read("".join(next(iter(layouts[kind].values()))).encode())
    assert clean[2] == 0
    assert {"objects": "amd", "kubeconfig": "vision", "settings": "sam-distill", "metrics": "😀"}[kind] in str(clean[0])
    for (name, parts), form in itertools.product(layouts[kind].items(), FORMS):
        assert read(saved(parts, *form)) == clean, (name, form)


def test_a_token_file_in_each_form_sends_the_token(runlens, tmp_path):
    token = "//base64+can/start/like/a/comment=="
    heard = set()

    class Listener(EmptyCluster):
        def do_GET(self):
            heard.add(self.headers["Authorization"])
            super().do_GET()

    pair = issue_for_server(tmp_path / "server")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pair.cert, pair.key)
    with serving(Listener, tls) as url:
        cluster = {"server": url, "certificate-authority": str(pair.cert)}
        config = write_kubeconfig(tmp_path / "config", cluster, {"tokenFile": "token"})
        scrape = ("--endpoint", url, "--kueue-ca-file", pair.cert, "--kueue-token-file", tmp_path / "token")
        for form, command in itertools.product(FORMS, [("runs", "--kubeconfig", config), ("metrics", *scrape)]):
            (tmp_path / "token").write_bytes(saved([token + "\n"], *form))
            heard.clear()
            runlens(*command, code=None)
            assert heard == {f"Bearer {token}"}, (command[0], form)


def zipped():
    with io.BytesIO() as packed:
        with zipfile.ZipFile(packed, "w") as archive:
            # A bare name would get the time of day, and with it each worker another name for the test.
            archive.writestr(zipfile.ZipInfo("saved"), "{}")
        return packed.getvalue()


TABLE = "NAME    READY   STATUS\ntrain   1/1     Running\n"
REFUSED = "Unable to connect to the server: dial tcp: i/o timeout\n"
VIEWED = "current-context: c\ncontexts: [{name: c, context: {cluster: c, user: u}}]\n"
VIEWED += "users: [{name: u, user: {%s}}]\nclusters: [{name: c, cluster: {server: 'https://127.0.0.1:PORT', %s}}]\n"


@pytest.mark.parametrize(
    ("kind", "content", "told"),
    [
        ("objects", WARNINGS[2] + TABLE, "not JSON or YAML; save it with: kubectl get"),
        ("objects", "train   0/1   Init:0/1   a: b: c\n", "neither JSON nor YAML with Kubernetes objects; save it"),
        ("objects", "Name:         train\nNamespace:    vision\n", "table or describe output"),
        ("objects", '["train", "eval"]', "none of its items is a Kubernetes object; save it with"),
        ("kubeconfig", "CURRENT   NAME   CLUSTER\n*         east   east\n", "kubectl config view --raw"),
        ("kubeconfig", VIEWED % ("token: REDACTED", ""), "token is REDACTED; save the file with: kubectl config"),
        ("kubeconfig", VIEWED % ("", "certificate-authority-data: DATA+OMITTED"), "kubectl config view --raw"),
        ("settings", "demo:\u00a0true\nnamespace: a\n", "it has no-break spaces"),
        ("settings", TABLE, 'a map of settings, such as "namespace: vision"'),
        ("settings", "namespace: a\n---\nnamespace: b\n", "namespace is set twice"),
        ("metrics", TABLE, "save Kueue's metrics with: curl"),
        ("metrics", '{"kind":"Status","code":403}\n', "save Kueue's metrics with: curl"),
        ("metrics", METRICS * 2, "line 4: it repeats a series"),
        *((kind, REFUSED, "it holds no data; kubectl said: Unable to connect") for kind in COMMANDS),
        *((kind, zipped(), "it is packed with zip: unpack it first") for kind in COMMANDS if kind != "objects"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_ambiguous_names_the_cause_and_the_remedy(runlens, tmp_path, server, kind, content, told):
    path = tmp_path / "saved"
    port = server.rpartition(":")[2]
    path.write_bytes(content if isinstance(content, bytes) else content.replace("PORT", port).encode())
    output = runlens(*COMMANDS[kind], path, code=2)
    assert told in output.stderr
    health = ["CHECK", "STATUS", "ENDPOINT", "kueue.openmetrics.health", "critical", str(path)]
    assert output.stdout.split() == (health if kind == "metrics" else [])


def test_an_error_above_the_objects_stays_a_warning_through_powershell(runlens):
    error = WARNINGS[3].replace("Warning:", "Error from server (Forbidden):")
    inventory = runlens(
        *COMMANDS["objects"], "-", stdin=saved(as_json(a_list(OBJECTS)), error, "utf-16", "\r\n", False)
    )
    assert "kubectl said: Error from server (Forbidden)" in inventory.json()["errors"][0]


def test_yaml_with_carriage_returns_alone(runlens, layouts):
    text = layouts["objects"]["YAML"][0]
    lone, clean = (runlens(*COMMANDS["objects"], "-", stdin=form) for form in (text.replace("\n", "\r"), text))
    assert lone == clean


def test_a_later_kubeconfig_document_overrides_nothing(runlens, tmp_path, layouts):
    path = tmp_path / "config"
    later = "---\ncurrent-context: other\ncontexts: [{name: test, context: {namespace: other}}]\n---\nkind: Secret\n"
    path.write_text(layouts["kubeconfig"]["YAML"][0] + later)
    assert runlens(*COMMANDS["kubeconfig"], path).json()["namespace"] == "vision"


def flood(runlens, kind, start, repeated):
    """Feeds standard input until runlens ends. Gives what it said, and its peak memory."""
    piece = repeated * (1 + 65536 // max(len(repeated), 1))
    command = [BINARY, *COMMANDS[kind], "/dev/stdin"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, env=runlens.environment(), **pipes) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        with suppress(BrokenPipeError):
            process.stdin.write(start)
            while piece:
                process.stdin.write(piece)
        process.stdin.close()
        said = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
        watchdog.cancel()
    assert os.waitstatus_to_exitcode(status) == 2, said
    return said, usage.ru_maxrss * 1024


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 60))
PADDING = "# " + "x" * 1000 + "\n"
BOMB = gzip.compress(b" " * 8 * MIB)
LIST = b'{"kind":"List","items":['
# The kind of file, its start, what is then repeated without end, and the refusal.
FLOODS = {
    "a gzip bomb": ("metrics", b"", BOMB, "unpacks to more than 300 times its size"),
    "a gzip bomb in a string": ("objects", gzip.compress(LIST + b'"'), BOMB, "larger than the limit of 32MiB"),
    "a gzip bomb for a kubeconfig": ("kubeconfig", b"", BOMB, "larger than the limit of 16MiB"),
    "endless comments in JSON": ("objects", LIST + b"]}\n", PADDING.encode(), "more than 64MiB without an object"),
    "endless comments in YAML": ("objects", b"", PADDING.encode(), "larger than the limit of 8 MiB"),
    "endless empty documents": ("objects", b"", f"---\n{PADDING}".encode(), "more than 64MiB without an object"),
    "yes": ("objects", b"", b"y\n", "neither JSON nor YAML"),
    "zeros": ("objects", b"", b"\0", "it is not text"),
    "an endless line of YAML": ("objects", b"a: ", b"x", "more than 64MiB without an object"),
    "an endless line of metrics": ("metrics", b"", b"x", "larger than 512 MiB"),
    "endless settings": ("settings", b"", b"#\n", "larger than the limit of 1MiB"),
    "deep JSON": ("objects", LIST, b'{"a":[', "nested more than 10000 levels deep"),
    "deep lists": ("objects", LIST * 9 + b"]}" * 9, b"", "lists are nested more than 4 deep"),
    "megabytes of brackets": ("kubeconfig", b"[" * 2 * MIB, b"", "a million lines and punctuation marks"),
    **{
        f"{name} in {kind}": (kind, text.encode(), b"", told)
        for kind in ("objects", "kubeconfig", "settings")
        for name, text, told in [
            ("deep YAML", "a: " + "[" * 5000, "nested too deeply"),
            ("an alias bomb", LAUGHS, "aliases expand too far"),
        ]
    },
}


@pytest.mark.parametrize("name", FLOODS)
def test_input_past_a_limit_is_refused_in_bounded_memory(runlens, name):
    *input, told = FLOODS[name]
    said, peak = flood(runlens, *input)
    assert told in said
    assert peak < 512 * MIB  # With room for a sanitizer's.
