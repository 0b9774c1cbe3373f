"""What people send to support: dumps, folders, archives and watches. tests/data/kubectl-output has the cluster."""

import gzip
import io
import json
import shutil
import subprocess
import tarfile
import zipfile

import pytest
import yaml

from harness import DATA

SAVED = DATA / "kubectl-output"
MIB = 1 << 20
LACKS_JOBS = "kubectl cluster-info dump saves no Jobs"
MIMIC_LOG = [
    '{"apiVersion":"v1","kind":"Pod","metadata":{"name":"ghost-1","namespace":"default"}}',
    "==== END logs for container other of pod default/other ====",
    "==== END logs for container main of pod default/mimic ====",
    '{"apiVersion":"v1","kind":"Pod","metadata":{"name":"ghost-2","namespace":"default"}}',
    *("---", "apiVersion: v1", "kind: Pod", "metadata:", "  name: ghost-3"),
    "==== START logs for container main of pod default/ghost-1 ====",
    "last line",
]


def saved(name):
    return gzip.decompress((SAVED / f"{name}.gz").read_bytes())


def files_in(folder, prefix=""):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {f"{prefix}{path.relative_to(folder)}": path.read_bytes() for path in paths}


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def as_tar(files, dialect=tarfile.GNU_FORMAT):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=dialect) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


class Pipe(io.BytesIO):
    """A zip that is written without seeking, as Finder's is, has each size after its file."""

    def seek(self, *_):
        raise OSError


def as_zip(files, packed=None, method=zipfile.ZIP_DEFLATED):
    packed = packed or io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return packed.getvalue()


def with_apple_doubles(files, folder=""):
    doubles = {f"{folder}{'/._'.join(name.rsplit('/', 1))}": b"\0\5\x16\7\0\2\0\0Mac OS X" for name in files}
    return {**doubles, ".DS_Store": b"\0\0\0\1Bud1", **files}


# Each takes files whose paths start with "Störfall/".
PACKERS = {
    "tar": as_tar,
    "tgz in reverse order": lambda files: gzip.compress(as_tar({f"./{n}": files[n] for n in reversed(files)})),
    "tgz of macOS": lambda files: gzip.compress(as_tar(with_apple_doubles(files), tarfile.PAX_FORMAT)) + bytes(5000),
    "zip without a top folder": lambda files: as_zip({name.partition("/")[2]: files[name] for name in files}),
    "zip of Finder": lambda files: as_zip(with_apple_doubles(files, "__MACOSX/"), Pipe()),
    "zip of PowerShell": lambda files: as_zip({name.replace("/", "\\"): files[name] for name in files}),
    "zip that only stores": lambda files: as_zip(files, Pipe(), zipfile.ZIP_STORED),
}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("dumps")
    subprocess.run(["tar", "-xzf", SAVED / "dump-folders.tgz", "-C", root], check=True)
    return root


def rows(runlens, *inputs, **options):
    """The runs, without what depends on the moment at which each file was saved."""
    reply = runlens("runs", "-o", "json", *(f"--from={path}" for path in inputs), **options).json()
    fields = ("lifecycle", "cause", "gpus", "uid", "created_at")
    return {run["run_id"]: [run[field] for field in fields] for run in reply["runs"]}, reply["errors"]


def log_lines(runlens, run, source, *args, **options):
    output = runlens("logs", run, "--from", source, "-o", "json", *args, **options)
    return [json.loads(line)["message"] for line in output.stdout.splitlines()]


def assert_is_the_dump(runlens, source, **options):
    runs, errors = rows(runlens, source, **options)
    assert runs == rows(runlens, SAVED / "clean.json.gz")[0]
    assert len(runs) == 5
    assert [LACKS_JOBS in line for line in errors] == [True]
    assert log_lines(runlens, "mimic", source, "-c", "main", **options) == MIMIC_LOG
    assert log_lines(runlens, "mimic", source, "-c", "setup", **options) == ["ready"]
    assert "FloatingPointError: loss is nan" in runlens("why", "train", "--from", source, **options).stdout
    assert runlens("nodes", "-o", "json", "--from", source, **options).json()["gpus"]["free"] == 12


@pytest.mark.parametrize("form", ["json", "yaml"])
def test_a_dump_gives_the_runs_of_the_clean_file_and_their_logs(runlens, folders, form):
    assert_is_the_dump(runlens, SAVED / f"dump.{form}.gz")
    assert_is_the_dump(runlens, folders / form)
    assert_is_the_dump(runlens, "-", stdin=saved(f"dump.{form}").decode().replace("\n", "\r\n").encode("utf-16"))


@pytest.mark.parametrize("packer", PACKERS)
def test_a_packed_dump_reads_as_the_dump(runlens, folders, packer):
    assert_is_the_dump(runlens, "-", stdin=PACKERS[packer](files_in(folders / "json", "Störfall/")))


def test_a_dump_in_an_archive_is_found_under_any_name(runlens):
    assert_is_the_dump(runlens, "-", stdin=as_zip({"cluster-dump.txt": saved("dump.json")}))


def test_what_a_dump_lacks_is_a_gap_until_it_is_added(runlens):
    dump = SAVED / "dump.json.gz"
    assert LACKS_JOBS in runlens("queues", "--from", dump, code=4).stderr
    assert LACKS_JOBS in runlens("why", "big", "--from", dump).stderr
    want = rows(runlens, SAVED / "clean.json.gz", SAVED / "jobs.json.gz")[0]
    for runs, errors in [
        rows(runlens, dump, SAVED / "jobs.json.gz"),
        rows(runlens, "-", stdin=saved("dump.json") + saved("jobs.json")),
    ]:
        assert runs == want
        assert "jobs.batch" not in errors[0]


def test_a_dump_of_some_namespaces_is_not_the_whole_cluster(runlens, folders, tmp_path):
    shutil.copytree(folders / "json", tmp_path / "some", ignore=shutil.ignore_patterns("audio", "kube-[np]*"))
    for source in (SAVED / "dump-default.json.gz", tmp_path / "some"):
        assert runlens.json("nodes", "--from", source)["gpus"]["counted_namespaces"] == ["default"]
    assert "kubectl said: Error from server (Forbidden)" in rows(runlens, SAVED / "dump-denied.json.gz")[1][0]


@pytest.mark.parametrize("last_words", [b"KeyError: mod", b"of pod default/mimic ====\n", b"step 1\n"])
def test_a_dump_that_ends_among_its_logs_says_so(runlens, last_words):
    dump = saved("dump.json")
    cut = dump[: dump.index(last_words, dump.index(b"\n==== START logs for container setup")) + len(last_words)]
    runs, errors = rows(runlens, "-", stdin=cut)
    assert len(runs) == 5
    assert any("the dump is cut short" in line for line in errors)


def test_kubectls_error_is_not_the_containers_log(runlens):
    denied = b"Request log error: unknown (get pods train-0)\n"
    dump = saved("dump.json").replace(b"step 1\nFloatingPointError: loss is nan\n", denied)
    output = runlens("logs", "train", "--from", "-", stdin=dump, code=4)
    assert "kubectl could not get it for the dump: unknown (get pods train-0)" in output.stderr
    assert not output.stdout


def test_a_time_that_the_program_printed_stays_in_its_line(runlens):
    dump = saved("dump.json").replace(b"\nstep 1\n", b"\n2020-01-01T09:00:00 step 1\n")
    assert log_lines(runlens, "train", "-", stdin=dump)[0] == "2020-01-01T09:00:00 step 1"


def test_a_snapshot_of_a_dump_keeps_its_logs_and_its_gap(runlens, tmp_path):
    runlens("snapshot", tmp_path / "kept", "--from", "-", stdin=saved("dump.yaml"))
    assert_is_the_dump(runlens, tmp_path / "kept")


@pytest.mark.parametrize("packer", PACKERS)
def test_a_packed_snapshot_reads_as_the_folder(runlens, tmp_path, packer):
    runlens("snapshot", tmp_path / "kept", "--demo", "-n", "vision-lab")
    (tmp_path / "kept/notes.json").write_text("{not JSON")
    (tmp_path / "packed").write_bytes(PACKERS[packer](files_in(tmp_path / "kept", "Störfall/")))
    failed = next(
        run for run in runlens.json("runs", "--from", tmp_path / "kept")["runs"] if run["lifecycle"] == "failed"
    )
    for command in (["inventory"], ["top"], ["why", failed["run_id"]], ["logs", failed["run_id"]]):
        packed, folder = (runlens(*command, "-o", "json", "--from", tmp_path / name) for name in ("packed", "kept"))
        assert packed == folder


@pytest.mark.parametrize("name", ["openrl-v1", "snapshot-v1"])
def test_each_stored_format_reads_from_an_archive(runlens, name):
    packed = runlens("inventory", "-o", "json", "--from", "-", stdin=as_zip(files_in(DATA / name)))
    assert packed == runlens("inventory", "-o", "json", "--from", DATA / name)


def test_a_folder_is_read_as_its_files_one_by_one(runlens, tmp_path):
    files = {
        "pods/all.JSON": saved("pods.json"),
        "snapshot.json.gz": (SAVED / "jobs.json.gz").read_bytes(),
        "train.log": MIMIC_LOG[0].encode(),
        "README.md": b"Help!",
        ".git/old.json": MIMIC_LOG[0].encode(),
        "values.yaml": b"replicas: 2\n",
    }
    want = rows(runlens, SAVED / "pods.json.gz", SAVED / "jobs.json.gz")[0]
    for runs, errors in [rows(runlens, write_files(tmp_path / "sent", files)), rows(runlens, "-", stdin=as_zip(files))]:
        assert runs == want
        assert [("values.yaml" in line, 'was skipped: it has no "kind"' in line) for line in errors] == [(True, True)]


PODS = {"pods.json": saved("pods.json")}
REFUSALS = {
    "no data": (lambda: as_zip({"README.md": b"Help!"}), "it has no JSON or YAML file"),
    "an empty zip": (lambda: as_zip({}), "it has no JSON or YAML file"),
    "only other JSON": (lambda: as_zip({"a.json": b"{}"}), 'read a.json in standard input: it has no "kind"'),
    "an archive in an archive": (lambda: as_zip({"a.zip": as_zip(PODS)}), "it is an archive; give it to --from"),
    "a damaged file": (
        lambda: as_tar({**PODS, "a.json": saved("jobs.json")[:999]}),
        "a.json in standard input: the JSON",
    ),
    "a cut zip": (lambda: as_zip(PODS)[:999], "the archive is cut short"),
    "a cut tar": (lambda: as_tar(PODS)[:9999], "the archive is cut short"),
    "a cut tgz": (lambda: gzip.compress(as_tar(PODS))[:-4], "the gzip data is cut short"),
    "a changed byte": (lambda: as_zip(PODS, method=zipfile.ZIP_STORED).replace(b"mimic", b"mimik", 1), "CRC"),
    "a bomb in a zip": (lambda: as_zip({**PODS, "core": bytes(200 * MIB)}), "more than 300 times its size"),
    "a bomb in a tgz": (lambda: gzip.compress(as_tar({"logs.txt": bytes(200 * MIB)})), "more than 300 times its size"),
    "bombs in a bomb": (
        lambda: as_zip(dict.fromkeys((f"{i}.json.gz" for i in range(500)), gzip.compress(b'{"a":"' + b"a" * 30 * MIB))),
        "more than 300 times its size",
    ),
    "a watch that failed": (
        lambda: b'{"type":"ERROR","object":{"kind":"Status","message":"too old resource version"}}',
        "the API server ended the watch with an error: too old resource version",
    ),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_refusal_names_the_cause(runlens, name):
    make, told = REFUSALS[name]
    assert told in runlens("runs", "--from", "-", stdin=make(), code=2).stderr


@pytest.mark.parametrize("form", ["json", "yaml"])
def test_a_watch_gives_the_last_state_without_what_was_deleted(runlens, form):
    watch = saved(f"watch.{form}")
    want = rows(runlens, SAVED / "pods.json.gz")
    assert rows(runlens, "-", stdin=watch) == want
    assert "default/job/gone" not in want[0]

    start = b'{"type"' if form == "json" else b"---\n"
    before_deletion = watch[: watch.rindex(start, 0, watch.index(b"deletionTimestamp"))]
    earlier = rows(runlens, "-", stdin=before_deletion)[0]
    assert "default/job/gone" in earlier
    for kept in (6, 30, 500, 501, 502, watch.index(b"MODIFIED", len(before_deletion)) - len(before_deletion) + 3):
        runs, errors = rows(runlens, "-", stdin=watch[: len(before_deletion) + kept])
        assert (runs, errors) == (earlier, ["standard input: the last watch event is cut short, and was left out"])
    assert rows(runlens, "-", stdin=watch[: len(before_deletion) + 2])[0] == earlier


@pytest.mark.parametrize(
    "write", [lambda events: "\n".join(map(json.dumps, events)), yaml.safe_dump_all], ids=["json", "yaml"]
)
def test_a_watch_goes_on_from_a_list_and_tells_of_its_error(runlens, write):
    mimic = next(pod for pod in json.loads(saved("pods.json"))["items"] if pod["metadata"]["name"] == "mimic")
    events = [
        {"type": "BOOKMARK", "object": {"kind": "Pod", "apiVersion": "v1", "metadata": {"resourceVersion": "9"}}},
        {"type": "DELETED", "object": mimic},
        {"type": "ERROR", "object": {"kind": "Status", "message": "too old resource version"}},
    ]
    runs, errors = rows(runlens, SAVED / "pods.json.gz", "-", stdin=write(events))
    assert set(rows(runlens, SAVED / "pods.json.gz")[0]) - set(runs) == {"default/pod/mimic"}
    assert errors == ["standard input: the API server ended the watch with an error: too old resource version"]


def test_damage_in_the_middle_of_a_watch_is_refused(runlens):
    events = saved("watch.json").splitlines(keepends=True)
    damaged = b"".join([*events[:3], events[3][:500], *events[4:]])
    assert "the JSON is cut short" in runlens("runs", "--from", "-", stdin=damaged, code=2).stderr
