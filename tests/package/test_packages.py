"""What `make package` and `make image` write."""

import json
import subprocess
import tarfile
from pathlib import Path

import pytest
import yaml

from harness.image import build_image
from harness.installed import check_installed, make, output
from harness.lab import why_no_lab
from harness.needs import need_packaged, need_program, unavailable
from harness.paths import ROOT


@pytest.fixture(scope="module")
def packages(module_runlens, tmp_path_factory):
    need_program("dpkg-deb")
    place = {"PACKAGE_DIR": tmp_path_factory.mktemp("packages"), "RELEASE_URL": "https://releases.test/v"}
    return [Path(line) for line in make(module_runlens, "package", need_packaged(), **place).splitlines()[-3:]]


@pytest.fixture(scope="module")
def unpacked(packages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    with tarfile.open(packages[1]) as tarball:
        tarball.extractall(folder)
    (prefix,) = folder.iterdir()
    return prefix


def test_the_deb_works(runlens, packages, tmp_path):
    deb = packages[0]
    output("dpkg-deb", "--extract", deb, tmp_path)
    check_installed(runlens, tmp_path / "usr")
    assert (tmp_path / "usr/share/zsh/vendor-completions/_runlens").exists()
    assert output("dpkg-deb", "--field", deb, "Version").strip() == runlens.json("version")["version"]
    assert {line.split()[1] for line in output("dpkg-deb", "--contents", deb).splitlines()} == {"root/root"}


def test_the_tarball_works_wherever_it_is_unpacked(runlens, unpacked):
    check_installed(runlens, unpacked)
    headers = output("readelf", "--program-headers", "--dynamic", unpacked / "bin/runlens")
    assert "INTERP" not in headers and "NEEDED" not in headers


def test_the_tarball_has_the_licences(unpacked):
    folder = unpacked / "share/doc/runlens/licenses"
    notices = {path.name for path in folder.iterdir() if path.stat().st_size > 100}
    assert notices >= {"glibc", "LGPL-2.1", "curl", "libssl-dev", "libre2-dev", "postgresql-15", "simdjson"}
    assert "\nglibc 2." in (folder / "README").read_text()


def test_nothing_else_under_a_gnu_licence_is_linked():
    names = [
        line.split()[-1] for line in output("nm", "--defined-only", f"{need_packaged()}-with-symbols").splitlines()
    ]
    assert "curl_multi_perform" in names
    assert [name for name in names if name.startswith(("nettle_", "gnutls_", "idn2_", "__gmp", "RTMP_"))] == []


def test_the_checksums_fit_the_files(packages):
    checked = output("sha256sum", "--check", "SHA256SUMS", cwd=packages[0].parent).splitlines()
    assert sorted(checked) == sorted(f"{file.name}: OK" for file in packages)


def test_krew_installs_the_plugin(packages, tmp_path):
    archive, manifest = packages[2], packages[2].parent / "runlens.yaml"
    (platform,) = yaml.safe_load(manifest.read_text())["spec"]["platforms"]
    assert platform["uri"] == f"https://releases.test/v/{archive.name}"
    # With an index in place and no upgrade check, krew asks no host.
    output("git", "init", "--quiet", tmp_path / "index/default")
    settings = (f"KREW_ROOT={tmp_path}", "KREW_NO_UPGRADE_CHECK=1")
    output("env", *settings, need_program("kubectl-krew"), "install", "--manifest", manifest, "--archive", archive)
    assert "long-context-32k" in output(tmp_path / "bin/kubectl-runlens", "runs", "--demo", "--config", "/dev/null")
    assert list(tmp_path.glob("store/runlens/*/licenses/glibc"))


def test_a_program_that_needs_shared_libraries_is_refused(tmp_path):
    command = ["make", "package", "RUNLENS_BIN=/bin/sh", f"PACKAGE_DIR={tmp_path}"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode != 0 and "needs shared libraries" in done.stderr


def test_the_image_has_only_the_program_and_certificates(tmp_path):
    if reason := why_no_lab():  # buildah needs the same rights.
        unavailable(reason)
    with tarfile.open(build_image(tmp_path)) as archive:

        def blob(descriptor):
            return archive.extractfile("blobs/" + descriptor["digest"].replace(":", "/"))

        manifest = json.load(blob(json.load(archive.extractfile("index.json"))["manifests"][0]))
        assert json.load(blob(manifest["config"]))["config"]["User"] == "65532:65532"
        files = {}
        for layer in manifest["layers"]:
            with tarfile.open(fileobj=blob(layer)) as members:
                files |= {member.name: member.mode & 0o777 for member in members if not member.isdir()}
    assert files == {"usr/bin/runlens": 0o755, "etc/ssl/certs/ca-certificates.crt": 0o644}
