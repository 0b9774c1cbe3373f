"""History and usage in Chromium."""

import csv
import io

import pytest

from harness.past import HOUR, ran, recording_at, take_in
from harness.scenes import machine, printed

OOM = "torch.OutOfMemoryError: CUDA out of memory <i id=injected>"
FORMULA = '=HYPERLINK("x",1)<i id=injected>'


@pytest.fixture(scope="module")
def past(module_runlens, tmp_path_factory):
    """A server whose cluster had a failed run "train", and now has another of that name."""
    folder = tmp_path_factory.mktemp("past")
    store, nodes = (
        str(folder / "history.db"),
        [machine("gpu-1"), machine("gpu-2", labels={"nvidia.com/gpu.product": FORMULA})],
    )
    first = ran("train", 4, -3, -1, code=1, on="gpu-2", uid="first")
    take_in(
        module_runlens, store, recording_at(folder, 0, [*nodes, *first], {"train-0": printed("step 1", OOM, at=HOUR)})
    )
    now = recording_at(folder, 3, [*nodes, *ran("train", 1, 1, 2, uid="second")])
    take_in(module_runlens, store, now)
    return module_runlens.serve("--from", now, "--history", store).url


def test_a_deleted_run_opens_from_the_history_with_its_timeline_and_log(browser, past):
    browser.open(f"{past}/#/history?lifecycle=failed")
    browser.see("deleted", ".runs")
    browser.click("train")
    browser.see("This run was deleted")
    browser.see("GPU out of memory", ".verdict")
    assert (browser.texts(".timeline strong")[0], browser.texts(".timeline strong")[-1]) == ("Created", "Deleted")
    browser.click("Show in logs")
    browser.see(OOM, ".line[aria-current]")
    assert browser.texts("#injected") == []


def test_a_search_for_part_of_a_name_leads_on_to_the_history(browser, past):
    browser.open(f"{past}/#/runs?search=rai&lifecycle=failed")
    browser.click("the history")
    browser.see("deleted", ".runs")
    browser.open(f"{past}/#/history?search=snow")
    browser.see("are not recorded")


def test_usage_is_charted_and_exported_with_no_formula(browser, past):
    browser.open(f"{past}/#/usage")
    browser.click("By accelerator")
    browser.see(FORMULA, ".legend")
    browser.see("No server was watching")
    assert browser.texts(".totals .figure")[:2] == ["9", "8 GPU-hours"]
    assert browser.texts("#injected") == []
    # How much is drawn in --series-0 and in --series-1.
    colours = """const canvas = document.querySelector(".chart canvas");
      const image = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const pixels = new Uint32Array(image.data.buffer);
      return [0xffe6765b, 0xff96a827].map((colour) => pixels.filter((pixel) => pixel === colour).length)"""
    larger, smaller = browser.run(colours)
    assert larger / smaller == pytest.approx(8, rel=0.25)

    browser.click("Export CSV")
    rows = list(csv.DictReader(io.StringIO(browser.downloaded("usage-by-accelerator.csv"))))
    assert sum(float(row["gpu_hours"]) for row in rows) == pytest.approx(9)
    assert sum(float(row["gpu_hours"]) for row in rows if row["accelerator"] == f"'{FORMULA}") == pytest.approx(8)


def test_without_a_history_the_pages_say_how_to_get_one(browser, runlens):
    url = runlens.serve("--demo", "--history", "off").url
    for page in ("history", "usage"):
        browser.open(f"{url}/#/{page}")
        browser.see("--history", "[role=alert]")
    browser.open(f"{url}/#/run?id=long-context-32k")
    browser.see("Created", ".timeline")
