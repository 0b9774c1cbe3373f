"""`fit` promises no start that rests on something it may not list."""

import json

from harness.paths import ROOT


def test_a_start_is_unknown_while_resource_quotas_are_forbidden(runlens, tmp_path):
    def first_result():
        manifests = ROOT / "tests/data/manifests/demo.yaml"
        return runlens.json("fit", "-f", manifests, "--from", tmp_path, code=None)["results"][0]

    runlens("snapshot", tmp_path, "--demo", "--no-logs")
    assert first_result()["outcome"] == "starts"

    saved = json.loads((tmp_path / "snapshot.json").read_text())
    next(row for row in saved["coverage"] if row["resource"] == "resourcequotas").update(
        state="forbidden", error="forbidden"
    )
    (tmp_path / "snapshot.json").write_text(json.dumps(saved))
    result = first_result()
    assert result["outcome"] == "unknown" and any("ResourceQuotas" in line for line in result["unknowns"])
