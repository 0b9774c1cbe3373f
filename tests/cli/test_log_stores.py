"""What every store must do, and what Loki and Cloud Logging must do besides. Both are fakes here."""

import base64
import json
import random
import time
from dataclasses import dataclass
from typing import Any

import pytest

from harness import DATA, serving
from harness.fake_google import FakeGoogle, gke_entry
from harness.fake_loki import TOO_LARGE, Entry, FakeLoki
from harness.recordings import NAMESPACE, SECOND, all_pages, record, records, rfc3339, running_job, running_pod

START = (int(time.time()) - 3600) * SECOND
PODS = ["finetune-bbbbb", "finetune-ccccc"]
OBJECTS = [
    *running_job("finetune", PODS, START, labels={"openrl.client_log_id": "c1"}),
    *running_job("finetune-1", ["finetune-1-ddddd"], START),
    *running_job("sweep", ["sweep-0-bbbbb"], START, ranks=4),
]


@dataclass
class Store:
    """Adds lines to a store; `flags` point runlens at it."""

    kind: str
    fake: Any
    flags: list[Any]

    def add(self, time, pod, text, namespace=NAMESPACE, **labels):
        if self.kind == "loki":
            self.fake.entries.append(
                Entry(time, text, {"namespace": namespace, "pod": pod, "container": "main", **labels})
            )
        elif self.kind == "google":
            labels = {f"k8s-pod/{name}": value for name, value in labels.items()}
            self.fake.entries.append(gke_entry(time, namespace, pod, text, labels=labels))
        else:
            with (self.fake / "logs" / namespace / pod / "main.log").open("a") as log:
                log.write(f"{rfc3339(time)} {text}\n")


@pytest.fixture
def files(tmp_path):
    return Store("files", tmp_path, ["--from", record(tmp_path, OBJECTS, dict.fromkeys(PODS, b""))])


@pytest.fixture
def loki(tmp_path):
    fake = FakeLoki()
    with serving(fake.handler()) as url:
        yield Store("loki", fake, ["--from", record(tmp_path, OBJECTS), "--log-store", f"loki:{url}"])


@pytest.fixture
def google(tmp_path, runlens):
    fake = FakeGoogle(tmp_path)
    with serving(fake.handler()) as fake.url:
        runlens.env = {**fake.environment(), "OPEN_RL_LOG_STORE": "cloud-logging"}
        yield Store("google", fake, ["--from", record(tmp_path, OBJECTS), "--cloud-logging-endpoint", fake.url])


@pytest.fixture(params=["loki", "google"])
def archive(request):
    return request.getfixturevalue(request.param)


def messages(runlens, store, *args, run="finetune"):
    return runlens("logs", run, *store.flags, "-o", "raw", *args).stdout.splitlines()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["files", "loki", "google"])
def test_random_logs_page_each_line_once(runlens, request, kind, seed):
    store, dice = request.getfixturevalue(kind), random.Random(seed)
    if kind == "loki":
        store.fake.shuffle = dice
    if kind == "google":
        store.fake.short_pages, store.fake.reads_left = dice, 1000
    moment, want = START, []
    for burst in [dice.choice([1, 1, 2, 5, 40]) for _ in range(40)] + [2500 if seed < 2 else 300, 1]:
        moment += dice.choice([1, 1000, SECOND])
        for _ in range(burst):
            want.append(f"{dice.choice(['INFO', 'ERROR'])} line {len(want)}")
            store.add(moment, dice.choice(PODS), want[-1])
    assert sorted(messages(runlens, store)) == sorted(want)

    query = {"severity": "ERROR"} if seed % 2 else {}
    replicas = [runlens.serve(*store.flags) for _ in range(2)]
    found = all_pages(
        replicas,
        lambda: dice.choice([1, 7, 100, 1000]),
        lambda: store.add(time.time_ns(), PODS[0], "ERROR too new"),
        run_id="finetune",
        **query,
    )
    assert sorted(line["message"] for line in found) == sorted(
        w for w in want if w.startswith(query.get("severity", ""))
    )
    assert len({line["id"] for line in found}) == len(found)
    assert [line["timestamp"] for line in found] == sorted((line["timestamp"] for line in found), reverse=True)


def test_only_the_runs_own_lines_and_those_of_its_deleted_pods(runlens, archive):
    archive.add(START + SECOND, PODS[0], "mine")
    archive.add(START + 2 * SECOND, "finetune-zzzzz", "mine, deleted")
    archive.add(START + SECOND, "finetune-1-ddddd", "a longer name")
    archive.add(START + SECOND, "finetune-1-zzzzz", "a longer name, deleted")
    archive.add(START + SECOND, PODS[0], "elsewhere", namespace="other")
    archive.add(START - SECOND, "finetune-xxxxx", "an earlier run")
    archive.add(START + SECOND, "finetune-xxxxx", "an earlier run, still ending", **{"controller-uid": "earlier"})
    assert messages(runlens, archive, "--since", "7d") == ["mine", "mine, deleted"]
    assert messages(runlens, archive, "--pod", "finetune-zzzzz") == ["mine, deleted"]
    assert messages(runlens, archive, "--pod", "finetune-1-ddddd") == []
    archive.add(START + SECOND, "sweep-3-zzzzz", "rank 3, deleted")
    archive.add(START + SECOND, "sweep-0-bbbbb", "rank 0")
    assert messages(runlens, archive, "--rank", "3", run="sweep") == ["rank 3, deleted"]


def test_the_clients_lines_come_from_any_namespace(runlens, archive):
    archive.add(START + 1, "driver", "mine", namespace="other", openrl_client="c1")
    archive.add(START + 1, "driver-2", "another client", namespace="other", openrl_client="c12")
    archive.add(START + 1, PODS[0], "a worker")
    (line,) = records(runlens("logs", "finetune", *archive.flags, "--pod", "client", "-o", "json"))
    assert (line["message"], line["role"], line["namespace"]) == ("mine", "client", "other")


@pytest.mark.parametrize("text", ['" OR "', '") OR (a', "a\\", "`", "-- x", ".*", "} | x", "é", "a\tb"])
def test_search_text_stays_text(runlens, archive, text):
    archive.add(START + 1, PODS[0], f"<{text}>")
    archive.add(START + 2, PODS[0], "other")
    assert messages(runlens, archive, f"--grep={text}") == [f"<{text}>"]
    assert messages(runlens, archive, f"--container={text}") == []


@pytest.mark.parametrize("store", ["loki:http://127.0.0.1:9", "cloud-logging"])
def test_a_store_that_is_down_is_no_empty_success(runlens, google, store):
    flags = [*google.flags[:2], "--log-store", store, "--cloud-logging-endpoint", "http://127.0.0.1:9"]
    assert "connection refused" in runlens("logs", "finetune", *flags, code=4).stderr
    page = runlens.serve(*flags).json("logs", run_id="finetune")
    assert (page["available"], page["records"], "connection refused" in page["error"]) == (False, [], True)


def test_the_fake_loki_answers_as_a_real_one_did():
    recorded = json.loads((DATA / "loki/replies.json").read_text())
    fake = FakeLoki([Entry(**entry) for entry in recorded["entries"]])
    for exchange in recorded["exchanges"]:
        status, text = fake.answer("/loki/api/v1/query_range", exchange["form"], exchange["headers"])
        assert status == exchange["status"], exchange["form"]
        if status == 200:
            got, want = (reply["data"]["result"] for reply in (json.loads(text), exchange["reply"]))
            assert (len(got), [stream for stream in want if stream not in got]) == (len(want), []), exchange["form"]


@pytest.mark.parametrize(
    ("labels", "metadata", "flags"),
    [
        ({"namespace": NAMESPACE, "container": "main"}, {"pod": PODS[0]}, []),
        ({"k8s_namespace_name": NAMESPACE, "k8s_pod_name": PODS[0], "k8s_container_name": "main"}, {}, []),
        ({"k8s_namespace_name": NAMESPACE}, {"k8s_pod_name": PODS[0], "k8s_container_name": "main"}, []),
        (
            {"ns": NAMESPACE, "instance": PODS[0], "container": "main"},
            {},
            ["--loki-labels", "namespace=ns, pod=instance"],
        ),
    ],
)
def test_loki_label_schemes(runlens, loki, labels, metadata, flags):
    loki.fake.entries += [Entry(START + 1, place, {**labels, "cluster": place}, metadata) for place in ("east", "west")]
    assert messages(runlens, loki, "-c", "main", "--loki-selector", "cluster=east", *flags) == ["east"]
    assert "--loki-labels" in runlens("logs", "finetune", *loki.flags, "--loki-labels", "pod=wrong").stderr


def test_loki_tenants_and_credentials(runlens, loki, tmp_path):
    loki.add(START + 1, PODS[0], "mine")
    secret = tmp_path / "secret"
    secret.write_text("\ufeffs3cret/word\r\n")
    loki.fake.tenant = "vision"
    assert "--loki-tenant" in runlens("logs", "finetune", *loki.flags, code=4).stderr
    loki.flags += ["--loki-tenant", "vision"]
    loki.fake.authorization = "Bearer s3cret/word"
    assert "--loki-token-file" in runlens("logs", "finetune", *loki.flags, code=4).stderr
    assert messages(runlens, loki, "--loki-token-file", secret) == ["mine"]
    loki.fake.authorization = "Basic " + base64.b64encode(b"reader:s3cret/word").decode()
    assert messages(runlens, loki, "--loki-user", "reader", "--loki-password-file", secret) == ["mine"]
    plain = loki.flags[3]
    loki.flags[3] = plain.replace("//", "//reader:s3cret%2Fword@")
    page = runlens.serve(*loki.flags).json("logs", run_id="finetune")
    assert (len(page["records"]), page["source"]) == (1, plain)


def test_lokis_limits_lose_no_line_silently(runlens, loki, tmp_path):
    long_ago = START - 100 * 86400 * SECOND
    record(tmp_path, running_job("finetune", PODS, long_ago))
    loki.fake.max_entries = 100
    loki.add(long_ago + 1, PODS[0], "first")
    for number in range(300):
        loki.add(START, PODS[number % 2], f"tie {number}")
    assert sorted(messages(runlens, loki)) == sorted(entry.line for entry in loki.fake.entries)
    for number in range(100):
        loki.add(START, PODS[0], f"one too many {number}")
    assert "may be missing" in runlens("logs", "finetune", *loki.flags).stderr
    loki.fake.failures = [429]
    assert "rate of queries" in runlens("logs", "finetune", *loki.flags, code=4).stderr


def check_each_line_comes_once(runlens, loki):
    want = sorted(entry.line for entry in loki.fake.entries)
    output = runlens("logs", "finetune", *loki.flags, "-o", "raw")
    assert (sorted(output.stdout.splitlines()), output.stderr) == (want, "")
    assert sorted(messages(runlens, loki, "--tail", "1000")) == sorted(e.line for e in loki.fake.entries[-1000:])
    paged = all_pages([runlens.serve(*loki.flags)], lambda: 1000, run_id="finetune")
    assert sorted(line["message"] for line in paged) == want


@pytest.mark.parametrize("refusal", TOO_LARGE, ids=["receiver", "sender", "querier", "older querier"])
def test_a_reply_too_large_for_loki_is_asked_for_in_pieces(runlens, loki, refusal):
    loki.fake.too_large, loki.fake.max_message_bytes, loki.fake.shuffle = refusal, 100_000, random.Random(1)
    for number in range(4000):
        loki.add(START + number // 4, PODS[number % 2], f"line {number} " + "x" * (9000 if 100 < number < 160 else 1))
    messages(runlens, loki)
    # Ten at a time, as the long lines need, would take 400.
    assert len(loki.fake.queries) < 80
    check_each_line_comes_once(runlens, loki)


def test_a_range_with_too_many_bytes_for_loki_is_read_in_pieces(runlens, loki, tmp_path):
    long_ago = START - 20 * 86400 * SECOND
    record(tmp_path, running_job("finetune", PODS, long_ago))
    loki.fake.max_bytes_read = 20_000
    loki.add(long_ago + 1, PODS[0], "first")
    for number in range(2000):
        loki.add(long_ago + 86400 * SECOND + number * SECOND // 10, PODS[number % 2], f"line {number} " + "x" * 90)
    loki.add(START, PODS[0], "last")
    assert messages(runlens, loki, "--grep", "line 1999") == ["line 1999 " + "x" * 90]
    # The quiet weeks are not read in the short pieces that the burst needs.
    assert len(loki.fake.queries) < 150
    check_each_line_comes_once(runlens, loki)
    loki.add(START, PODS[0], "x" * 20_001)
    assert "too many bytes" in runlens("logs", "finetune", *loki.flags, code=4).stderr


def test_a_query_too_long_for_an_older_loki_is_shortened(runlens, loki, tmp_path):
    pods = [f"finetune-adopted-by-hand-{number}" for number in range(250)]
    record(tmp_path, running_job("finetune", pods, START))
    loki.fake.max_query_bytes = 5120
    for number, pod in enumerate([*pods, "finetune-zzzzz"]):
        loki.add(START + number, pod, f"line {number}")
    check_each_line_comes_once(runlens, loki)
    assert max(map(len, loki.fake.queries)) > 5120
    loki.add(START, "finetune-2-zzzzz", "another run's")
    assert len(messages(runlens, loki)) == 251


def test_the_lines_of_another_cluster_are_left_out_or_told_of(runlens, loki, google):
    loki.add(START + 1, PODS[0], "mine", cluster="east")
    loki.add(START + 2, "finetune-zzzzz", "mine, deleted", cluster="east")
    loki.add(START + 3, "finetune-xxxxx", "a namesake's", cluster="west")
    assert messages(runlens, loki) == ["mine", "mine, deleted"]
    google.add(START + 1, PODS[0], "mine")
    google.fake.entries.append(gke_entry(START + 2, NAMESPACE, "finetune-xxxxx", "a namesake's", "lab/us-west1/west"))
    assert "several clusters" in runlens("logs", "finetune", *google.flags).stderr


def like_named_pods(tmp_path):
    """A pod whose name has no random end, as another cluster's can have it too."""
    record(tmp_path, [running_pod("db-0", START)])


@pytest.mark.parametrize("has_cluster_label", [True, False])
@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        ({"k8s_pod_uid": "uid-db-0"}, {"k8s_pod_uid": "other"}),
        (
            {"filename": "/var/log/pods/team_db-0_uid-db-0/main/0.log"},
            {"filename": "/var/log/pods/team_db-0_x/main/0.log"},
        ),
        ({"node_name": "gpu-1"}, {"node_name": "gpu-9"}),
    ],
    ids=["uid", "file", "node"],
)
def test_loki_tells_a_like_named_pod_of_another_cluster(runlens, loki, tmp_path, mine, theirs, has_cluster_label):
    like_named_pods(tmp_path)
    east, west = ({"cluster": name} if has_cluster_label else {} for name in ("east", "west"))
    loki.add(START + 2 * SECOND, "db-0", "mine", **mine, **east)
    loki.add(START + 3 * SECOND, "db-0", "theirs", **theirs, **west)
    if has_cluster_label:
        loki.add(START + 4 * SECOND, "db-0", "theirs, with only its cluster", **west)
        loki.add(START + 5 * SECOND, "db-0", "theirs again", **theirs, **west)
    output = runlens("logs", "db-0", *loki.flags, "-o", "raw")
    assert (output.stdout, output.stderr) == ("mine\n", "")


def test_lines_from_another_node_are_left_out_and_told_of_while_no_line_has_the_pods_own(runlens, google, tmp_path):
    like_named_pods(tmp_path)

    def add(text, cluster, node):
        labels = {"compute.googleapis.com/resource_name": node}
        google.fake.entries.append(gke_entry(START + 2 * SECOND, NAMESPACE, "db-0", text, cluster, labels=labels))
        return runlens("logs", "db-0", *google.flags, "-o", "raw")

    output = add("theirs", "lab/us-west1/west", "gpu-9")
    assert (output.stdout, "db-0 on another node" in output.stderr) == ("", True)
    output = add("mine", "lab/us-east1/east", "gpu-1")
    assert (output.stdout, output.stderr) == ("mine\n", "")


def test_gke_lines_are_regraded_and_json_is_searched(runlens, google):
    lines = [
        ("INFO:root:loaded", "ERROR", "INFO"),
        (" 40%|####| 4/10", "ERROR", "INFO"),
        ("\n", "ERROR", "INFO"),
        ("x.py:1: UserWarning: slow", "ERROR", "WARNING"),
        ("Segmentation fault", "ERROR", "ERROR"),
        ("ERROR on stdout", "INFO", "ERROR"),
        ({"msg": "by level", "level": "debug"}, "ERROR", "DEBUG"),
        ({"message": "INFO in name only", "trace": "needle"}, "CRITICAL", "CRITICAL"),
    ]
    for number, (payload, filed, _) in enumerate(lines):
        google.fake.entries.append(gke_entry(START + number, NAMESPACE, PODS[0], payload, severity=filed))
    found = records(runlens("logs", "finetune", *google.flags, "-o", "json"))
    assert [line["severity"] for line in found] == [want for _, _, want in lines]
    assert messages(runlens, google, "--grep", "needle") == ['INFO in name only {"trace":"needle"}']
    assert messages(runlens, google, "--cloud-logging-cluster", "west") == []


def test_cloud_logging_says_what_to_do(runlens, google):
    view = "projects/p/locations/global/buckets/b/views/v"
    for resource, advice in [("projects/other", "roles/logging.viewer"), (view, "roles/logging.viewAccessor")]:
        store = ["--log-store", f"cloud-logging:{resource}"]
        assert advice in runlens("logs", "finetune", *google.flags, *store, code=4).stderr
    google.fake.reads_left = 0
    assert "60 reads a minute" in runlens("logs", "finetune", *google.flags, code=4).stderr


def test_all_readers_of_a_server_share_the_quota_and_one_token(runlens, google):
    server = runlens.serve(*google.flags)
    pages = [server.json("logs", run_id=run) for run in ["finetune", "sweep"] * 28]
    assert (pages[0]["available"], pages[-1]["available"], "quota" in pages[-1]["error"]) == (True, False, True)
    assert (google.fake.reads_left, len(google.fake.scopes)) == (5, 1)


def test_paging_outlives_page_tokens_and_access_tokens(runlens, google):
    for number in range(30):
        google.add(START + number // 10, PODS[0], f"line {number}")

    def forget():
        google.fake.pages.clear()
        google.fake.scopes.clear()

    found = all_pages([runlens.serve(*google.flags)], lambda: 7, forget, run_id="finetune")
    assert sorted(line["message"] for line in found) == sorted(f"line {number}" for number in range(30))


def test_google_is_not_contacted_unless_its_store_is_read(runlens, google):
    runlens("logs", "llama-8b-sft", "--demo", env={"OPEN_RL_LOG_STORE": None})
    runlens("runs", "--demo")
    assert google.fake.requests == []


def credentials(fake, kind):
    user = {"type": "authorized_user", "client_id": "1", "client_secret": "hush", "refresh_token": "refresh"}
    user |= {"token_uri": f"{fake.url}/token", "quota_project_id": "payer"}
    external = {
        "type": "external_account",
        "audience": "a",
        "subject_token_type": "t",
        "token_url": f"{fake.url}/token",
    }
    workforce = {"type": "external_account_authorized_user", "client_id": "1", "client_secret": "hush"}
    workforce |= {"refresh_token": "workforce", "token_url": f"{fake.url}/v1/oauthtoken"}
    acting = {"service_account_impersonation_url": f"{fake.url}/impersonate"}
    (fake.folder / "subject").write_text("subject\n")
    by_url = {"url": f"{fake.url}/subject", "headers": {"Metadata": "True"}}
    by_url["format"] = {"type": "json", "subject_token_field_name": "value"}
    by_program = {"executable": {"command": '/bin/echo {"version":1,"success":true,"id_token":"subject"}'}}
    return {
        "service account": fake.service_account,
        "user": lambda: user,
        "workforce user": lambda: workforce,
        "external file": lambda: {**external, "credential_source": {"file": str(fake.folder / "subject")}},
        "external url": lambda: {**external, **acting, "credential_source": by_url},
        "external program": lambda: {**external, "credential_source": by_program},
        "impersonation": lambda: {"type": "impersonated_service_account", "source_credentials": user, **acting},
    }[kind]()


def log_in(runlens, google, kind, **changes):
    path = runlens.home / ".config/gcloud/application_default_credentials.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(credentials(google.fake, kind) | changes))


@pytest.mark.parametrize(
    "kind", ["service account", "user", "external file", "external url", "external program", "impersonation"]
)
def test_kinds_of_google_credentials(runlens, google, kind):
    google.add(START + 1, PODS[0], "mine")
    log_in(runlens, google, kind)
    runlens.env = {**runlens.env, "GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES": "1"}
    if kind != "service account":
        assert "name no project" in runlens("logs", "finetune", *google.flags, code=4).stderr
        google.flags += ["--log-store", "cloud-logging:lab"]
    assert messages(runlens, google) == ["mine"]
    assert not any("computeMetadata" in path for path, _, _ in google.fake.requests)
    assert google.fake.requests[-1][1].get("X-Goog-User-Project") == ("payer" if kind == "user" else None)


@pytest.mark.parametrize(
    ("kind", "change", "says"),
    [
        ("user", {"refresh_token": "revoked-secret"}, "invalid_grant"),
        ("workforce user", {"refresh_token": "revoked-secret"}, "application-default login"),
        ("user", {"client_id": None}, "client_id is missing"),
        ("user", {"type": "gdch_service_account"}, '"gdch_service_account" is not supported'),
        ("service account", {"private_key": "broken-secret"}, "not an RSA key"),
        ("external file", {"credential_source": {"environment_id": "aws1"}}, "AWS"),
        ("external program", {}, "GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES"),
    ],
)
def test_bad_google_credentials_are_final_and_never_quoted(runlens, google, tmp_path, kind, change, says):
    path = tmp_path / "credentials.json"
    path.write_text(json.dumps({**credentials(google.fake, kind), **change}))
    error = runlens("logs", "finetune", *google.flags, env={"GOOGLE_APPLICATION_CREDENTIALS": path}, code=4).stderr
    assert (says in error, str(path) in error, "-secret" in error) == (True, True, False), error


@pytest.mark.parametrize(
    ("gclouds", "env"),
    [
        ("lab", {}),
        ("other", {"GCLOUD_PROJECT": "lab"}),
        ("other", {"GCLOUD_PROJECT": "other", "GOOGLE_CLOUD_PROJECT": "lab"}),
    ],
)
def test_a_persons_login_reads_and_charges_their_project(runlens, google, gclouds, env):
    google.add(START + 1, PODS[0], "mine")
    google.fake.has_shared_quota = False
    log_in(runlens, google, "user", quota_project_id=None)
    output = runlens("logs", "finetune", *google.flags, "-o", "raw", env=google.fake.environment(gclouds) | env)
    assert (output.stdout, output.stderr) == ("mine\n", "")
    assert google.fake.requests[-1][1]["X-Goog-User-Project"] == "lab"


@pytest.mark.parametrize(("chargeable", "payer"), [({"home", "lab"}, "home"), ({"lab"}, "lab"), (set(), None)])
def test_a_project_that_may_not_be_charged_is_tried_only_once(runlens, google, chargeable, payer):
    google.add(START + 1, PODS[0], "mine")
    google.fake.chargeable = chargeable
    log_in(runlens, google, "user", quota_project_id=None)
    server = runlens.serve(*google.flags, "--log-store", "cloud-logging:lab", env=google.fake.environment("home"))
    assert len(server.json("logs", run_id="finetune")["records"]) == 1
    google.fake.requests.clear()
    assert len(server.json("logs", run_id="finetune")["records"]) == 1
    assert [headers.get("X-Goog-User-Project") for _, headers, _ in google.fake.requests] == [payer]


def test_the_advice_on_a_429_names_the_quota_that_ran_out(runlens, google):
    log_in(runlens, google, "user", quota_project_id=None)
    runlens.env = runlens.env | google.fake.environment("lab")
    google.fake.reads_left = 0
    assert "60 reads a minute" in runlens("logs", "finetune", *google.flags, code=4).stderr
    google.fake.chargeable, google.fake.has_shared_quota = set(), False
    error = runlens("logs", "finetune", *google.flags, code=4).stderr
    assert ("set-quota-project" in error, "60 reads" in error) == (True, False), error


def test_a_workforce_login_goes_on_with_its_new_refresh_token(runlens, google):
    google.add(START + 1, PODS[0], "mine")
    log_in(runlens, google, "workforce user")
    server = runlens.serve(*google.flags, env=google.fake.environment("lab"))
    for _ in range(3):
        assert len(server.json("logs", run_id="finetune")["records"]) == 1
        google.fake.scopes.clear()
    assert google.fake.workforce_token == "workforce+++"
