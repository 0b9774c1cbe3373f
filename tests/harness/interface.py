"""Reads the public names off the running program, a line for each. tests/data/interface pins them.

What follows ": " in a line is a detail, such as a type. A line without one is pinned whatever its detail becomes.
"""

import csv
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from harness.builders import Json
from harness.mcp import HttpAgent, rpc
from harness.openapi import endpoints
from harness.paths import DATA
from harness.program import Runlens, Server
from harness.scenes import exited, machine, pod, stage, template

PINS = DATA / "interface"
SCRAPE = DATA / "research-cluster/kueue-metrics-2.txt"
# Commands whose replies on the demo, together, have each field.
QUESTIONS = [
    "inventory",
    "runs",
    "why long-context-32k",
    "why lr-sweep-7",
    "fit -f tests/data/manifests/demo.yaml",
    "logs long-context-32k --tail 5",
    "top",
    "top whisper-tune",
    "queues",
    "queues llm",
    "nodes",
    "nodes gpu-1",
    "check --ready --check kubernetes.io/hostname=gpu",
    "watch long-context-32k",
    "history",
    "usage --by run --step 1d",
    "version",
]
# Objects whose keys are the cluster's, not ours.
MAPS = {"labels", "health_labels", "causes", "requests", "resources", "flavors"}
EXITS = [
    "why long-context-32k",
    "why no-such-run",
    "runs --no-such-flag",
    "fit -f tests/data/manifests/demo.yaml",
    "check --check no-such-label=x",
    "watch embedding-server",
    "watch long-context-32k",
    "watch moe-router-test",
]
REFUSALS = ["GET run", "GET run?run_id=no-such-run", "DELETE runs"]
JSON_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}


@dataclass
class Help:
    """What `runlens COMMAND --help` says. A flag maps to whether it takes a value."""

    arguments: dict[str, bool]
    settings: dict[str, bool]
    formats: list[str]

    @staticmethod
    def parse(text: str) -> "Help":
        def flags(section: str) -> dict[str, bool]:
            rows = re.findall(r"^  (-[\w-]+(?:, -[\w-]+)*)( \S)?", section, re.M)
            return {flag: bool(value) for names, value in rows for flag in names.split(", ")}

        own, _, settings = text.partition("\nSettings:\n")
        formats = re.search(r"^Formats for -o: (.*)", own, re.M)
        return Help(flags(own), flags(settings), formats[1].split(", ") if formats else [])

    @property
    def flags(self) -> dict[str, bool]:
        return self.arguments | self.settings


def _fields(value: Any, path: str) -> Iterator[str]:
    yield path if value is None else f"{path}: {JSON_TYPES[type(value)]}"
    if isinstance(value, list):
        for item in value:
            yield from _fields(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(item, f"{path}.{'*' if path.rpartition('.')[2] in MAPS else key}")


def _declared_fields(schema: Json, path: str) -> Iterator[str]:
    for name, inner in schema.get("properties", {}).items():
        yield f"{path}.{name}"
        yield from _declared_fields(inner, f"{path}.{name}")
    if "items" in schema:
        yield from _declared_fields(schema["items"], f"{path}[]")
    for inner in [*schema.get("allOf", []), *schema.get("anyOf", []), *schema.get("oneOf", [])]:
        yield from _declared_fields(inner, path)


def _parameter(owner: str, name: str, schema: Json, required: bool) -> Iterator[str]:
    yield f"{owner} {name}: {schema['type']}"
    if not required:
        yield f"{owner} {name}: optional"


@dataclass
class Interface:
    runlens: Runlens
    demo: Server

    @cached_property
    def helps(self) -> dict[str, Help]:
        commands = re.findall(r"^  (\w+)  ", self.runlens("--help").stdout, re.M)
        return {command: Help.parse(self.runlens(command, "--help").stdout) for command in commands}

    @cached_property
    def document(self) -> Any:
        return self.demo.json("/openapi.json")

    def commands(self) -> Iterator[str]:
        for command, said in self.helps.items():
            yield command
            yield from (f"{command} -o {name}" for name in said.formats)
            yield from (f"{command} {flag}: {'value' if takes else 'switch'}" for flag, takes in said.flags.items())

    def settings(self) -> Iterator[str]:
        """Keys that the settings file accepts. A variable's name is made from the key."""
        keys = {flag[2:] for said in self.helps.values() for flag in said.settings if flag.startswith("--")}
        file = self.runlens.home / "every-key.yaml"
        file.write_text(json.dumps(dict.fromkeys(keys - {"config"})))
        self.runlens("version", "--config", file)
        yield from keys

    def exit_codes(self) -> Iterator[str]:
        yield from re.findall(r"^\.B \\&(\d+)$", self.runlens("man").stdout, re.M)
        for words in EXITS:
            yield f"{words}: {self.runlens('--demo', *words.split(), code=None).returncode}"

    def routes(self) -> Iterator[str]:
        for endpoint in endpoints(self.document):
            yield (route := f"{endpoint.method} {endpoint.path}")
            for row in endpoint.operation["parameters"]:
                yield from _parameter(route, row["name"], row["schema"], row["required"])
        for question in REFUSALS:
            method, target = question.split()
            reply = self.demo.request(method, target)
            yield f"{question}: {reply.status} {reply.json()['code']}"

    def choices(self) -> Iterator[str]:
        """Cause codes, lifecycles and the other values that parameters take."""
        for endpoint in endpoints(self.document):
            for row in endpoint.operation["parameters"]:
                schema = row["schema"].get("items", row["schema"])
                yield from (f"{row['name']} {value}" for value in schema.get("enum", []))

    def schemas(self) -> Iterator[str]:
        for name, schema in self.document["components"]["schemas"].items():
            yield from _declared_fields(schema, name)
        for endpoint in endpoints(self.document):
            for content in endpoint.operation["responses"]["200"]["content"].values():
                yield from _declared_fields(content["schema"], f"{endpoint.path} ")

    def replies(self) -> Iterator[str]:
        """What is really printed: a field can go while its schema stays, and some commands have no route."""
        for words in [*map(str.split, QUESTIONS), ["metrics", "--endpoint", str(SCRAPE)]]:
            text = self.runlens("--demo", *words, "-o", "json", code=None).stdout
            for document in text.splitlines() if words[0] in ("logs", "watch") else [text]:
                yield from _fields(json.loads(document), words[0])
        # No node of the demo is at fault.
        crashes = [pod(name, spec=template(1), state=exited(135)) for name in "abc"]
        faulty = stage(self.runlens.home / "faulty", [machine("gpu-1"), *crashes])
        yield from _fields(self.runlens.json("nodes", "--from", faulty), "nodes")
        yield from _fields(self.demo.json("summary"), "summary")
        yield from _fields(self.demo.json("run", run_id="long-context-32k"), "run")
        yield from _fields(self.demo.json("logs", run_id="long-context-32k"), "logs?")

    def columns(self) -> Iterator[str]:
        """Of CSV, by number, since scripts cut them out."""
        for question in QUESTIONS:
            words = question.split()
            if "csv" in self.helps[words[0]].formats:
                heading = next(csv.reader(self.runlens("--demo", *words, "-o", "csv", code=None).stdout.splitlines()))
                yield from (f"{question} {number:02}: {name}" for number, name in enumerate(heading, 1))

    def metrics(self) -> Iterator[str]:
        for row in self.runlens.json("metrics", "--list")["metrics"]:
            names = " ".join(name for name in (row["prometheus"], row["datadog"]) if name)
            yield f"{names}: {row['type']}"
            if not row["source"]:
                yield from (f"{names} {{{tag}}}" for tag in row["tags"])

    def tools(self) -> Iterator[str]:
        for tool in HttpAgent(self.demo).exchange(rpc("tools/list"))["result"]["tools"]:
            yield tool["name"]
            schema = tool["inputSchema"]
            for name, inner in schema["properties"].items():
                yield from _parameter(tool["name"], name, inner, name in schema.get("required", []))


# By the name of its file.
PARTS: dict[str, Callable[[Interface], Iterator[str]]] = {
    "choices": Interface.choices,
    "columns": Interface.columns,
    "commands": Interface.commands,
    "exit-codes": Interface.exit_codes,
    "metrics": Interface.metrics,
    "replies": Interface.replies,
    "routes": Interface.routes,
    "schemas": Interface.schemas,
    "settings": Interface.settings,
    "tools": Interface.tools,
}


def pinned(part: str) -> set[str]:
    return set((PINS / f"{part}.txt").read_text().splitlines())


def lacking(lines: set[str], wanted: set[str]) -> set[str]:
    """Those of `wanted` that `lines` has neither as they are nor with a detail."""
    return wanted - lines - {line.partition(": ")[0] for line in lines}
