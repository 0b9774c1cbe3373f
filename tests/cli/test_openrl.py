"""OpenRL's runs: records in a real Redis, joined to saved objects."""

import hashlib
import json
import re

import pytest

from harness import DATA, serving, wait_until
from harness.fake_loki import Entry, FakeLoki
from harness.openapi import endpoints
from harness.openrl import (
    ANNA,
    BORIS,
    MODEL,
    REDIS_PASSWORD,
    SHARED_OWNER,
    SOLO,
    claim,
    create_run,
    gpu_slice,
    unplaced,
    worker,
    workload,
)
from harness.recordings import SECOND, records
from harness.redis import Redis
from harness.scenes import LOOP, NOW, elsewhere, exited, machine, pod, printed, stage, terminating

TRAINER, SAMPLER = (f"orw-lora-{SHARED_OWNER}-0-{role}" for role in ("trainer", "sampler"))
NODE = [machine("gpu-1", gpus=0, labels={"openrl.io/enabled": "true"}), gpu_slice("gpu-1", 8), elsewhere()]
SHARED = [*worker("trainer", "a"), *worker("sampler", "b"), claim("a", 0), claim("b", 1)]
# These two take turns on one claim.
FULL = [*worker("trainer", "c", SOLO, 2), *worker("sampler", "c", SOLO, 2), claim("c", 2, 3)]
CLIENTS = [pod(f"driver-{i}", labels={"openrl_client": f"c{i}"}) for i in (1, 2)]
LOGS = {name: printed(f"from {name}") for name in (TRAINER, SAMPLER, "driver-1", "driver-2")}


@pytest.fixture
def redis(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def site(redis, tmp_path):
    """The flags for two runs that share workers, and one that has its own."""
    create_run(redis, ANNA, client_log_id="c1")
    create_run(redis, BORIS, name="boris-sft")
    create_run(redis, SOLO, fine_tuning_type="full", trainer_gpus=2)
    return ["--from", stage(tmp_path / "site", [*NODE, *SHARED, *FULL, *CLIENTS], LOGS), "--openrl", redis.url]


def by_uid(reply):
    return {run["uid"]: run for run in reply["runs"] if run["kind"] == "OpenRL"}


def test_a_run_has_the_fields_of_openrls_inventory(runlens, site):
    inventory = runlens.json("inventory", *site)
    runs = by_uid(inventory)
    assert (set(runs), inventory["errors"]) == ({ANNA, BORIS, SOLO}, [])
    want = {
        "run_id": f"team/openrl/{ANNA}",
        "name": "Qwen3-8B · 3f2b8c1e",
        "display_name": None,
        "model": MODEL,
        "recipe_name": None,
        "fine_tuning_type": "lora",
        "client_status": "active",
        "lifecycle": "active",
        "created_at": NOW - 3599.5,
        "completed_at": None,
        "session_ids": ["sess-3f2b8c1e"],
        "shared_runtime": True,
        "runtime": MODEL,
        "nodes": ["gpu-1"],
        "workloads": [SAMPLER.removeprefix("orw-"), TRAINER.removeprefix("orw-")],
        "settings": {
            "openrl.fine_tuning_type": "lora",
            "openrl.weight_sync": "delta",
            "openrl.trainer_backend": "pytorch",
            "openrl.recipe": None,
            "openrl.exclusive": False,
            "openrl.sampler_replicas": 1,
            "openrl.trainer_gpus": 1,
            "openrl.trainer_cp": 1,
        },
    }
    assert {key: runs[ANNA][key] for key in want} == want
    assert {(p["name"], p["problem"]) for p in runs[ANNA]["pods"]} == {(TRAINER, None), (SAMPLER, None)}
    assert (runs[BORIS]["name"], runs[BORIS]["pods"]) == ("boris-sft", runs[ANNA]["pods"])
    assert (runs[SOLO]["shared_runtime"], runs[SOLO]["runtime"], len(runs[SOLO]["pods"])) == (False, SOLO, 2)
    served = {p["pod"]: p["run_ids"] for p in inventory["placements"]}
    assert (len(served), served[TRAINER]) == (4, [f"team/openrl/{ANNA}", f"team/openrl/{BORIS}"])
    assert [(n["gpu_capacity"], n["openrl_enabled"]) for n in inventory["cluster"]["nodes"]] == [(8, True)]
    assert not re.search(f'"c1"|private|{REDIS_PASSWORD}', json.dumps(inventory))


def test_a_shared_gpu_counts_once(runlens, site):
    inventory = runlens.json("inventory", *site)
    assert [(run["gpus"]["held"], run["gpus"]["requested"]) for run in by_uid(inventory).values()] == [(2, 2)] * 3
    assert inventory["cluster"]["gpus"] == {"capacity": 8, "used": 4, "free": 4, "unusable": 0}
    assert "4 of 8 used" in runlens("runs", *site).stdout
    assert runlens.json("nodes", *site)["nodes"][0]["gpu_used"] == 4


def test_runs_that_fail_together_hold_their_gpu_once(runlens, redis, tmp_path):
    create_run(redis, ANNA)
    create_run(redis, BORIS)
    crashing = worker("trainer", "a", state=LOOP, restarts=5, last=exited(1, ran=9))
    flags = ["--from", stage(tmp_path, [*crashing, claim("a", 0)]), "--openrl", redis.url]
    assert "2 runs: 2 failed. GPUs held: 1." in runlens("runs", *flags).stdout
    server = runlens.serve(*flags)

    def held():
        return re.findall(r"^runlens_gpus_held_by_failing_runs\S* (\S+)", server.get("/metrics").text, re.MULTILINE)

    assert sum(map(float, wait_until(held, "the metric"))) == 1
    assert f"--openrl {redis.url}" in runlens("why", ANNA, *flags).stdout
    redis("ACL", "SETUSER", "runlens", "on", ">s3cret", "~*", "+@read")
    flags[-1] = redis.url.replace("//", "//runlens:s3cret@")
    assert "s3cret" not in str(runlens("why", ANNA, *flags))


@pytest.mark.parametrize("name", [BORIS, f"team/openrl/{BORIS}", f"openrl/{BORIS}", BORIS[:8], "boris-sft"])
def test_the_names_of_a_run(runlens, site, name):
    why = runlens.json("why", name, *site)
    assert (why["run_id"], why["lifecycle"], why["cause"]) == (f"team/openrl/{BORIS}", "active", None)
    assert "3f2b8c1e" in next(e["text"] for e in why["evidence"] if "also serve" in e["text"])


def owner_of(runtime):
    stem = re.sub("[^a-z0-9]+", "-", runtime.lower()).strip("-")[:54].strip("-")
    return f"{stem}-{hashlib.sha256(runtime.encode()).hexdigest()[:8]}"


def test_the_settings_of_a_run_decide_whose_workers_it_has(runlens, redis, tmp_path):
    image, long_model = "registry.example/trainer:1", "Org/" + "Very_Long." * 8
    cases = {
        "restored": ({"fine_tuning_type": "restored"}, MODEL),
        "automodel": ({"trainer_backend": "automodel"}, f"automodel-{MODEL}"),
        "image": ({"trainer_backend": image}, f"image-{hashlib.sha256(image.encode()).hexdigest()[:10]}-{MODEL}"),
        "long": ({"base_model": long_model}, long_model),
        "exclusive": ({"exclusive": True}, "exclusive"),
        "wide": ({"trainer_gpus": 4}, "wide"),
    }
    objects = []
    for run_id, (fields, runtime) in cases.items():
        create_run(redis, run_id, **fields)
        objects.append(workload("trainer"))
        objects[-1]["metadata"] |= {"name": f"for-{run_id}", "uid": f"uid-{run_id}"}
        objects[-1]["spec"] |= {"modelID": runtime, "ownerID": run_id if runtime == run_id else owner_of(runtime)}
    runs = by_uid(runlens.json("inventory", "--from", stage(tmp_path, objects), "--openrl", redis.url))
    assert {uid: run["workloads"] for uid, run in runs.items()} == {uid: [f"for-{uid}"] for uid in cases}


NO_NODE = "no enabled node accepts role trainer"
OTHERS = [*NODE, *SHARED]
STATES = {
    "no workers yet": ({}, [], "waiting", "queued", "no Workload"),
    "not looked at": ({}, [workload("trainer", SOLO)], "waiting", "queued", "may be down"),
    "full cluster": (
        {},
        [unplaced("trainer", SOLO, "WaitingForCapacity", "every GPU that fits is taken")],
        "waiting",
        "insufficient_resources",
        "WaitingForCapacity: every GPU that fits is taken",
    ),
    "no node": (
        {},
        [unplaced("trainer", SOLO, "WaitingForCapacity", NO_NODE)],
        "waiting",
        "node_selector_unmatched",
        "openrl.io/enabled=true",
    ),
    "a new reason": ({}, [unplaced("sampler", SOLO, "Novel", "words")], "waiting", "queued", "Novel: words"),
    "given up": (
        {},
        [unplaced("trainer", SOLO, "Unsatisfiable", "needs 640Gi", "Failed")],
        "failed",
        "insufficient_resources",
        "gave up placing",
    ),
    "crash loop": (
        {},
        worker("trainer", "c", SOLO, state=LOOP, restarts=5, last=exited(1, ran=9)),
        "failed",
        "crash_loop",
        "5",
    ),
    "client gone, workers not yet": ({"live": False}, FULL, "active", None, "no live session"),
    "client and workers gone": ({"live": False}, [], "ended", "stopped", "its client left"),
    "workers being deleted": ({}, [terminating(workload("trainer", SOLO))], "ended", "stopped", "being deleted"),
    "completed": ({"status": "completed", "completed_at": NOW - 60}, FULL, "ended", None, "still holds 2 GPUs"),
}


@pytest.mark.parametrize("state", STATES)
def test_why(runlens, redis, tmp_path, state):
    fields, objects, lifecycle, cause, words = STATES[state]
    create_run(redis, SOLO, fine_tuning_type="full", **fields)
    flags = ["--from", stage(tmp_path, OTHERS + objects), "--openrl", redis.url]
    why = runlens.json("why", SOLO, *flags)
    assert (why["lifecycle"], why["cause"]) == (lifecycle, cause), why
    assert words in json.dumps(why)
    assert by_uid(runlens.json("runs", *flags))[SOLO]["lifecycle"] == lifecycle


def test_a_shared_run_that_is_over_lets_go_of_its_workers(runlens, redis, site):
    create_run(redis, ANNA, status="completed")
    runs = by_uid(runlens.json("inventory", *site))
    assert (runs[ANNA]["lifecycle"], runs[ANNA]["pods"], runs[ANNA]["gpus"]["held"]) == ("ended", [], 0)
    assert set(runs) == {ANNA, BORIS, SOLO}
    create_run(redis, BORIS, status="completed")
    left = by_uid(runlens.json("inventory", *site))[f"team/openrl/{SHARED_OWNER}"]
    assert (left["lifecycle"], left["gpus"]["held"]) == ("active", 2)


def test_logs_of_workers_and_of_the_client(runlens, site):
    def lines(*args):
        return {(r["pod"], r["role"]) for r in records(runlens("logs", *args, *site, "-o", "json"))}

    assert lines(ANNA) == lines(BORIS) == {(TRAINER, "trainer"), (SAMPLER, "sampler")}
    assert lines(ANNA, "--pod", "client") == {("driver-1", "client")}
    assert "openrl.client_log_id" in runlens("logs", BORIS, "--pod", "client", *site, code=4).stderr


def test_a_store_has_the_lines_of_deleted_workers(runlens, site):
    mine = [TRAINER, f"orw-lora-{SHARED_OWNER}-3-sampler"]
    foreign = [f"x-{TRAINER}", f"orw-fft-{SHARED_OWNER}-trainer", f"orw-lora-{SHARED_OWNER}0-0-trainer", "sampler-x"]
    solos = [f"orw-fft-{SOLO}-sampler-2"]
    loki = FakeLoki()
    for name in mine + foreign + solos:
        loki.entries.append(Entry((NOW - 100) * SECOND, name, {"namespace": "team", "pod": name, "container": "main"}))
    with serving(loki.handler()) as url:
        for run_id, want in ((ANNA, mine), (SOLO, solos)):
            lines = runlens("logs", run_id, *site, "--log-store", f"loki:{url}", "-o", "raw").stdout.split()
            assert sorted(lines) == sorted(want)


def test_redis_is_only_scanned_and_read(runlens, redis, site):
    redis("EVAL", "for i = 1, 2500 do redis.call('SET', KEYS[1] .. i, ARGV[1]) end", "1", "open_rl:model_meta:n", "{}")
    redis(
        "EVAL",
        "for i = 1, 2400 do redis.call('SET', KEYS[1] .. i, ARGV[1]) end",
        "1",
        "open_rl:model_meta:n",
        '{"base_model": "m"}',
    )
    redis("CONFIG", "RESETSTAT")
    inventory = runlens.json("inventory", *site)
    assert (len(by_uid(inventory)), inventory["errors"][-1]) == (2403, "95 more could not be read")
    calls = dict(re.findall(r"cmdstat_(\S+):calls=(\d+)", redis("INFO", "commandstats")))
    assert set(calls) == {"scan", "get", "config|resetstat"}
    assert calls["get"] == "2503", "the values of sessions are not read"


def test_an_odd_record_is_named_and_the_rest_is_read(runlens, redis, site):
    redis("SET", "open_rl:model_meta:cut", '{"base_model": "Qw')
    redis("LPUSH", "open_rl:model_meta:list", "x")
    create_run(redis, "typed", exclusive="yes")
    create_run(redis, ANNA, name="\x1b[2Jwiped")
    inventory = runlens.json("inventory", *site)
    assert set(by_uid(inventory)) == {ANNA, BORIS, SOLO}
    assert [line.removeprefix("OpenRL's record of run ") for line in inventory["errors"]] == [
        "cut is unreadable: it is no JSON object",
        "list is unreadable: its key holds no string",
        "typed is unreadable: exclusive is not true or false",
    ]
    assert all("\x1b" not in runlens(*command, *site).stdout for command in (["runs"], ["why", BORIS]))


def test_without_redis_the_workers_still_show(runlens, redis, site):
    redis.stop()
    inventory = runlens.json("inventory", *site)
    assert inventory["errors"] == [f"could not read OpenRL runs: Redis at {redis.url}: connection refused"]
    assert {uid: len(run["pods"]) for uid, run in by_uid(inventory).items()} == {
        f"team/openrl/{SHARED_OWNER}": 2,
        SOLO: 2,
    }
    assert inventory["cluster"]["gpus"]["used"] == 4
    assert "connection refused" in runlens("why", ANNA, *site, code=None).stderr
    assert "connection refused" in runlens("runs", "--openrl", redis.url, code=4).stderr
    assert by_uid(runlens.json("inventory", *site[:2])) == by_uid(inventory)


def test_a_redis_that_hangs_is_given_up(runlens, redis, site):
    redis("CLIENT", "PAUSE", "60000")
    assert "no reply in 1s" in runlens("runs", *site, "--request-timeout", "1s").stderr


def test_a_server_follows_redis_through_an_outage(runlens, redis, site):
    server = runlens.serve(*site)
    for endpoint in endpoints(server.json("/openapi.json")):
        if endpoint.path.rpartition("/")[2] in ("run", "why", "logs"):
            endpoint.check(server.get(endpoint.target({"run_id": ANNA})))
        elif endpoint.path.endswith("/inventory"):
            endpoint.check(server.get("inventory"))

    redis.stop()
    errors = wait_until(lambda: server.json("inventory")["errors"], "the outage to show")
    assert re.match(r"stale for \d+s: OpenRL runs: Redis at ", errors[0])
    assert set(by_uid(server.json("inventory"))) == {ANNA, BORIS, SOLO}
    assert "Redis" in server.json("why", run_id=ANNA)["errors"][0]

    redis.start()
    redis("DEL", f"open_rl:model_meta:{BORIS}")
    redis("DEL", "open_rl:session:sess-3f2b8c1e")
    wait_until(lambda: not server.json("run", run_id=ANNA)["session_live"], "the session's end")
    wait_until(lambda: set(by_uid(server.json("inventory"))) == {ANNA, SOLO}, "the record's removal")
    assert server.json("inventory")["errors"] == []


def test_users_passwords_and_databases(runlens, redis):
    create_run(redis, ANNA, database=3)
    redis("ACL", "SETUSER", "runlens", "on", ">s3cret", "~open_rl:model_meta:*", "+scan", "+get", "+select")
    redis("CONFIG", "SET", "requirepass", "s3cret@/")
    place = f"127.0.0.1:{redis.port}"
    for url in (f":s3cret%40%2F@{place}/3", f":s3cret@/@{place}?db=3", f"runlens:s3cret@{place}/3"):
        assert set(by_uid(runlens.json("runs", env={"RUNLENS_OPENRL": f"redis://{url}"}))) == {ANNA}
    for url, code, words in (
        (f"redis://{place}", 4, "it needs a password"),
        (f"redis://:s3cret@{place}", 4, "it refused the user or the password"),
        (f"redis://:s3cret%@{place}", 2, "%25"),
        (f"redis://{place}?password=s3cret", 2, "its password is in the query"),
        (f"redis://:s3cret@{place}/x", 2, "its database is no number"),
        (f"rediss://:s3cret@{place}", 2, "TLS"),
        (f"s3cret@{place}", 2, "it is no redis:// URL"),
        ("redis://127.0.0.1:s3cret", 2, "its host or port cannot be read"),
    ):
        output = runlens("runs", "--openrl", url, code=code)
        assert words in output.stderr
        assert "s3cret" not in output.stdout + output.stderr


def test_a_snapshot_answers_without_redis(runlens, redis, site, tmp_path):
    want = runlens.json("inventory", *site)
    runlens("snapshot", tmp_path / "all", *site)
    runlens("snapshot", tmp_path / "one", ANNA, "--from", tmp_path / "all")
    redis.stop()
    assert runlens.json("inventory", "--from", tmp_path / "all") == want
    assert by_uid(runlens.json("inventory", "--from", tmp_path / "one")) == {ANNA: by_uid(want)[ANNA]}
    assert "from driver-1" in runlens("logs", ANNA, "--pod", "client", "--from", tmp_path / "all").stdout
    assert not any(re.search(f"private|{REDIS_PASSWORD}", f.read_text()) for f in tmp_path.glob("all/*.json"))

    assert "connection refused" in runlens("snapshot", tmp_path / "all", *site, code=4).stderr
    assert runlens.json("inventory", "--from", tmp_path / "all") == want
    runlens("snapshot", tmp_path / "rest", *site, code=4)
    assert "connection refused" in runlens.json("inventory", "--from", tmp_path / "rest")["errors"][0]
    runlens("snapshot", tmp_path / "all", "--demo")
    assert not (tmp_path / "all/openrl.json").exists()


def test_saved_records_of_version_1_open_and_later_ones_are_refused(runlens, tmp_path):
    runs = by_uid(runlens.json("inventory", "--from", DATA / "openrl-v1"))
    assert {uid: (run["lifecycle"], run["gpus"]["held"]) for uid, run in runs.items()} == dict.fromkeys(
        (ANNA, BORIS, SOLO), ("active", 2)
    )
    (stage(tmp_path, NODE) / "openrl.json").write_text('{"format": "runlens-openrl", "version": 2, "runs": []}')
    assert "upgrade runlens" in runlens("runs", "--from", tmp_path, code=2).stderr


def test_usage_divides_a_shared_gpu_and_history_outlasts_redis(runlens, redis, site, tmp_path):
    # Four GPUs, held for 50 minutes.
    want = pytest.approx({ANNA: 5 / 6, BORIS: 5 / 6, SOLO: 10 / 6}, abs=1e-3)

    def hours(server):
        return {row["key"].rpartition("/")[2]: row["gpu_hours"] for row in server.json("usage", by="run")["rows"]}

    flags = [*site, "--history", tmp_path / "history.db"]
    server = runlens.serve(*flags)
    wait_until(lambda: {key: value for key, value in hours(server).items() if value} == want, "usage", timeout=30)
    server.process.stop()

    redis("DEL", f"open_rl:model_meta:{BORIS}")
    redis.stop()
    server = runlens.serve(*flags)
    wait_until(lambda: len(by_uid(server.json("history"))) == 4, "the workers' own run", timeout=30)
    assert [run["deleted_at"] for run in by_uid(server.json("history")).values()] == [None] * 4
    assert server.json("usage")["total"]["gpu_hours"] == pytest.approx(10 / 3, abs=1e-3)
    assert all("connection refused" in server.json(route)["errors"][0] for route in ("history", "usage"))

    redis.start()
    wait_until(lambda: by_uid(server.json("history"))[BORIS]["deleted_at"], "the record that went meanwhile")
    assert by_uid(server.json("history"))[ANNA]["deleted_at"] is None
    for name in (BORIS, BORIS[:8], "boris-sft"):
        assert server.json("run", run_id=name)["deleted_at"], name
    assert list(by_uid(server.json("history", search="Boris"))) == [BORIS]
