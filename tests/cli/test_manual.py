"""The README and docs/ against the program: they name all of it, and their examples work."""

import json
import re
import shlex
import subprocess

import pytest

from harness import ROOT
from harness.manual import PAGES, anchors, blocks, examples, first_line_not_printed, links, prose
from harness.paths import BINARY

EXAMPLES = [example for page in PAGES for example in examples(page)]
MANUAL = "\n".join(page.read_text() for page in PAGES if page.parent.name == "docs")
# What needs more than the demo, or never ends. Such an example has only its command and flags checked.
NOT_FOR_THE_DEMO = re.compile(
    r"://|\$|\b(kubectl|nomad|serve)\b|\.(yaml|json|gz|db)\b| (-w|-f|[A-Z]{3,})\b"
    r"|--(watch|follow|interval|remote|context|all-contexts|history|log-store|dogstatsd|openrl)\b"
)
ON_THE_DEMO = [
    example
    for example in EXAMPLES
    if re.search(r"(^|[|&] )runlens\b", example.command)
    and not NOT_FOR_THE_DEMO.search(example.command.replace("-f tests/data/manifests/demo.yaml", ""))
]
REQUESTS = sorted({found[1] for found in re.finditer(r"curl .*(?:localhost|127\.0\.0\.1):7878(/[^\s'\"]*)", MANUAL)})


def unnamed(names, before="", after=r"(?![\w-])"):
    return sorted(name for name in set(names) if not re.search(before + re.escape(name) + after, MANUAL))


def test_each_command_flag_and_setting_is_named(interface):
    assert unnamed(interface.helps, before="runlens ") == []
    assert unnamed(flag for said in interface.helps.values() for flag in said.flags if flag.startswith("--")) == []


def test_each_route_is_named(interface):
    table = (ROOT / "docs/http-api.md").read_text()
    for path in interface.document["paths"]:
        name = re.sub(r"^/api/v1/inspect/|\{.*", "", path)
        if path.startswith("/apis"):
            assert path.rpartition("/")[2].strip("{}") in MANUAL, path
        else:
            assert re.search(f"`{re.escape(name)}[`?{{A-Z]", table), path


def test_each_exit_code_is_named(interface):
    table = (ROOT / "docs/settings.md").read_text()
    assert re.findall(r"^\| (\d+) \|", table, re.M) == [line for line in interface.exit_codes() if line.isdigit()]


@pytest.mark.parametrize("example", ON_THE_DEMO, ids=str)
def test_an_example_works_on_the_demo(runlens, tmp_path, example):
    (tmp_path / "runlens").symlink_to(BINARY)
    (tmp_path / "tests").symlink_to(ROOT / "tests")
    env = runlens.environment({"RUNLENS_DEMO": "true", "USER": "ada"})
    env["PATH"] = f"{tmp_path}:{env['PATH']}"
    command = ["bash", "-o", "pipefail", "-c", example.command]
    done = subprocess.run(command, env=env, cwd=tmp_path, input="", capture_output=True, text=True, timeout=120)
    has_verdict = re.search(r"runlens (watch|check|fit)", example.command)
    assert done.returncode in ((0, 1, 6) if has_verdict else (0,)), done.stderr
    assert done.stdout or done.stderr
    if "--demo" in example.command:
        assert first_line_not_printed(example.shown, done.stdout + done.stderr) is None, done.stdout


def test_the_examples_are_found_and_a_wrong_output_is_caught():
    assert any(example.page.name == "README.md" and example.shown for example in ON_THE_DEMO)
    assert REQUESTS
    assert first_line_not_printed(["a  1", "...", "c ..."], "a 1\nb 2\nc 3\n") is None
    assert first_line_not_printed(["b 2", "a 1"], "a 1\nb 2\n") == "a 1"
    assert first_line_not_printed(["a"], "a 1\n") == "a"


@pytest.mark.parametrize("target", REQUESTS)
def test_a_request_works_on_the_demo(interface, target):
    with interface.demo.stream(target) as reply:
        assert reply.status == 200, reply.read()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_command_line_has_real_commands_and_flags(interface, page):
    lines = [example.command for example in examples(page)] + re.findall(r"`([^`\n]+)`", prose(page))
    for line in lines:
        for typed in re.findall(r"(?:^|[|&(] ?)runlens ((?:'[^']*'|\"[^\"]*\"|[^|&()\\])*)", line):
            words = shlex.split(typed)
            named = [word for word in words if word in interface.helps]
            assert named or not words or not words[0].islower() or words[0].startswith("-"), line
            flags = {word.partition("=")[0] for word in words if re.match(r"--?[a-zA-Z]", word)}
            assert flags <= {*interface.helps[named[0] if named else "runs"].flags, "--help", "--version"}, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_json_and_settings_can_be_read(runlens, tmp_path, page):
    for text in blocks(page, "json"):
        json.loads(text)
    for text in blocks(page, "yaml"):
        if text.startswith("version: 1\n"):
            (tmp_path / "config.yaml").write_text(text)
            runlens("version", "--config", tmp_path / "config.yaml")


def test_each_link_leads_somewhere_and_each_page_can_be_reached():
    reached = [ROOT / "README.md"]
    for page in reached:
        for target, anchor in links(page):
            assert target.exists(), f"{page.name} links to {target}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {target.name}#{anchor}"
            if target in PAGES and target not in reached:
                reached.append(target)
    assert sorted(reached) == sorted(PAGES)
