"""The pages of history and usage."""

import csv
import io
import json

import pytest

from harness import wait_until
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
    browser.see("Nothing was recorded")
    assert browser.texts(".totals .figure")[:2] == ["9", "8 GPU-hours"]
    assert browser.texts("#injected") == []
    # How much is drawn in --series-0 and in --series-1.
    colours = """const canvas = document.querySelector(".chart canvas");
      const image = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const pixels = new Uint32Array(image.data.buffer);
      return [0xffe6765b, 0xff96a827].map((colour) => pixels.filter((pixel) => pixel === colour).length)"""
    browser.see(selector=".chart canvas")
    larger, smaller = wait_until(lambda: (counts := browser.run(colours))[0] and counts, "the drawing")
    assert larger / smaller == pytest.approx(8, rel=0.25)

    browser.click("Export CSV")
    rows = list(csv.DictReader(io.StringIO(browser.downloaded("usage-by-accelerator.csv"))))
    assert sum(float(row["gpu_hours"]) for row in rows) == pytest.approx(9)
    assert sum(float(row["gpu_hours"]) for row in rows if row["accelerator"] == f"'{FORMULA}") == pytest.approx(8)


def gpu_hours_shown(browser):
    browser.see(selector=".totals")
    browser.settle()
    return float(browser.texts(".totals .figure")[0].replace(",", ""))


def set_time(browser, label, value):
    enter = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input', {bubbles: true}))"
    browser.use(label, ".time", lambda field: browser.run(enter, field.find_element("tag name", "input"), value))
    wait_until(lambda: value in browser.fragment, "the time to be in the address")


def test_usage_of_a_past_window_is_that_of_the_command(browser, runlens, demo):
    since, until = "2026-12-25T06:04:00Z", "2026-12-25T06:05:00Z"
    printed = runlens("usage", "--demo", "-A", "--since", since, "--until", until, "-o", "json").stdout
    wanted = json.loads(printed)["total"]["gpu_hours"]
    browser.open(f"{demo}/#/usage?by=namespace&since={since}&until={until}")
    assert gpu_hours_shown(browser) == pytest.approx(wanted, abs=0.005)
    browser.see("GPU-hours in each 1s")

    set_time(browser, "From", "2026-12-25T06:04:02")
    set_time(browser, "To", "2026-12-25T06:04:58")
    wait_until(lambda: gpu_hours_shown(browser) < wanted - 0.01, "a shorter window's hours")
    browser.click("Export CSV")
    rows = list(csv.DictReader(io.StringIO(browser.downloaded("usage-by-namespace.csv"))))
    assert (rows[0]["since"], rows[0]["until"]) == ("2026-12-25T06:04:02Z", "2026-12-25T06:04:03Z")
    assert (rows[-1]["since"], rows[-1]["until"]) == ("2026-12-25T06:04:57Z", "2026-12-25T06:04:58Z")

    browser.choose("Period", "Last month")
    browser.see("No use was recorded")
    assert "since=2026-11-01T00:00:00Z&until=2026-12-01T00:00:00Z" in browser.fragment
    browser.choose("Period", "This month")
    browser.see("GPU-hours in each day")


def test_one_address_of_usage_shows_everyone_the_same(browser, past):
    browser.open(f"{past}/#/usage?namespace=quiet")
    browser.see("No use was recorded")
    browser.type("Namespace", "\ue003" * len("quiet"))
    assert (gpu_hours_shown(browser), browser.fragment) == (9, "#/usage?since=24h")
    browser.open(past + browser.fragment)
    assert gpu_hours_shown(browser) == 9


def test_without_a_history_the_pages_say_how_to_get_one(browser, runlens):
    url = runlens.serve("--demo", "--history", "off").url
    for page in ("history", "usage"):
        browser.open(f"{url}/#/{page}")
        browser.see("--history", "[role=alert]")
    browser.open(f"{url}/#/run?id=long-context-32k")
    browser.see("Created", ".timeline")
