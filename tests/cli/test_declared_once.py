"""What is stated in one place and used in another stays in step."""

import re
import subprocess

import pytest

from harness.api_types import API_TYPES, api_types, reply_schemas
from harness.paths import ROOT

# The questions whose replies each folder of printers reads.
PRINTERS = {
    "fit": ["fit"],
    "logs": ["logs"],
    "nodes": ["nodes"],
    "past": ["history", "usage"],
    "queues": ["queues"],
    "runs": ["runs", "run", "inventory", "summary", "why"],
    "top": ["top"],
}


def fields_in(schema, shared):
    if isinstance(schema, list):
        return {name for part in schema for name in fields_in(part, shared)}
    if not isinstance(schema, dict):
        return set()
    referred = shared[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else None
    return {*schema.get("properties", {}), *fields_in([referred, *schema.values()], shared)}


def test_the_dashboards_types_are_those_of_the_api(interface):
    assert API_TYPES.read_text() == api_types(interface.document), "run `make pins`"


@pytest.mark.parametrize("folder", PRINTERS)
def test_a_printer_reads_only_fields_that_its_replies_have(interface, folder):
    assert {path.name for path in (ROOT / "src/cli").iterdir() if path.is_dir()} == set(PRINTERS)
    replies = reply_schemas(interface.document)
    known = fields_in([replies[name] for name in PRINTERS[folder]], interface.document["components"]["schemas"])
    sources = "".join(path.read_text() for path in (ROOT / "src/cli" / folder).iterdir())
    read = set(re.findall(r'\["(\S+?)"\]', sources))
    assert read
    assert read - known == set()


@pytest.mark.parametrize(("header", "is_allowed"), [("base/text/text.h", True), ("logs/store.h", False)])
def test_the_build_refuses_a_layer_that_is_not_named(tmp_path, header, is_allowed):
    (tmp_path / "a.cc").write_text(f'#include <string>\n#include "{header}"\n')
    check = ["cmake", f"-DFILES={tmp_path}/a.cc", "-DLAYERS=cli;base", "-P", ROOT / "cmake/CheckIncludes.cmake"]
    done = subprocess.run(check, capture_output=True, text=True)
    assert (done.returncode == 0, header in done.stderr) == (is_allowed, not is_allowed)
