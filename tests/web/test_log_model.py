"""The log pane's model, in Node and without a browser."""

import subprocess
from pathlib import Path

from harness.needs import need_program
from harness.paths import ROOT


def test_the_properties_of_the_log_model_hold(tmp_path):
    subprocess.run([ROOT / "scripts/npm-install", "web"], check=True)
    source, bundle = Path(__file__).with_name("log_model.test.mjs"), tmp_path / "test.mjs"
    options = ["--bundle", "--platform=node", "--format=esm", "--log-level=warning", f"--outfile={bundle}"]
    subprocess.run([ROOT / "web/node_modules/.bin/esbuild", source, *options], check=True)
    done = subprocess.run([need_program("node"), bundle], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[:6000] + done.stderr
