"""Sweeps, submitters, and the errors in rows."""

import pytest

from harness import scenes as s
from harness import wait_until
from harness.browser import LAPTOP, PHONE
from harness.past import HOUR, await_recorded, ran, recording_at

MARKUP = "<i id=injected>"
NAN = "FloatingPointError: loss is nan at step {}".format


def trial(name, submitter, code=0, sweep="lr", end=-1):
    tags = {"labels": {"sweep": sweep}, "annotations": {"runlens/submitter": submitter}}
    return ran(name, 1, -2, end, code=code, **tags)


@pytest.fixture(scope="module")
def sweep(module_runlens, tmp_path_factory):
    """Of its 7 runs, 3 diverged, 1 lacked a key, 2 succeeded and 1 still runs."""
    objects = [
        s.machine("gpu-1"),
        *(item for i in range(3) for item in trial(f"nan-{i}", "ada", code=1)),
        *trial("key", "ada", code=1),
        *(item for i in range(2) for item in trial(f"done-{i}", "ben")),
        *trial("busy", "ben", end=None),
        *trial("other", MARKUP, sweep="depth"),
    ]
    logs = {f"nan-{i}-0": s.printed(NAN(100 + i), at=HOUR) for i in range(3)}
    logs["key-0"] = s.printed(f"KeyError: '{MARKUP}'", at=HOUR)
    folder = tmp_path_factory.mktemp("sweep")
    server = module_runlens.serve("--from", recording_at(folder, 0, objects, logs), "--history", folder / "history.db")
    await_recorded(server)
    return server.url


def expect_texts(browser, selector, wanted):
    def are_shown():
        assert sorted(browser.texts(selector)) == wanted
        return True

    wait_until(are_shown, timeout=60)


def test_from_a_runs_label_to_its_sweep(browser, sweep):
    browser.open(f"{sweep}/#/run?id=nan-1")
    browser.click("sweep=lr", ".labels a")
    browser.see("7 runs", ".figure")
    assert [heading.split()[0] for heading in browser.texts(".verdict h2")] == ["3", "1", "1", "2"]
    assert browser.texts(".verdict > .quote") == [NAN(100), f"KeyError: '{MARKUP}'"]
    browser.see(NAN(102), ".logs")
    assert browser.texts("#injected") == []
    browser.click("Evidence and what to do", "summary")
    for size, theme in [(LAPTOP, "light"), (PHONE, "dark")]:
        browser.emulate(size, theme)
        assert browser.accessibility_faults() == []
        assert browser.run("return document.documentElement.scrollWidth") <= size[0]
    browser.click("nan-2", ".names a")
    browser.see("nan-2", "h1")


def test_rows_tell_failures_apart_and_lead_to_their_submitter(browser, sweep):
    browser.open(f"{sweep}/#/runs")
    browser.see(NAN(101), ".runs .reason")
    browser.see(MARKUP, '[data-label="Submitter"]')
    assert browser.texts("#injected") == []
    browser.click("ben", ".runs a")
    expect_texts(browser, ".run-name a", ["busy", "done-0", "done-1"])
    browser.click("Group by outcome")
    browser.see("Runs of ben", "h1")
    browser.see("2 succeeded", ".verdict h2")


@pytest.mark.parametrize(
    ("page", "label", "text", "wanted"),
    [
        ("runs", "Labels", "sweep=depth", ["other"]),
        ("history", "Labels", "sweep=depth", ["other"]),
        ("history", "Submitter", "ben", ["busy", "done-0", "done-1"]),
        ("top", "Submitter", "ada", []),
        ("top", "Labels", "sweep=depth", []),
    ],
)
@pytest.mark.chromium_only
def test_lists_filter_by_labels_and_submitter(browser, sweep, page, label, text, wanted):
    browser.emulate(PHONE)
    browser.open(f"{sweep}/#/{page}")
    browser.see("busy", ".run-name")
    warnings = browser.texts("[role=alert]")
    browser.click("Filters")
    browser.type(label, text)
    expect_texts(browser, ".run-name a", wanted)
    assert set(browser.texts("[role=alert]")) <= set(warnings)


def test_mine_says_so_when_nobody_is_known(browser, sweep):
    browser.open(f"{sweep}/#/runs")
    browser.click("Mine")
    browser.see("who you are", "[role=alert]")
    assert browser.texts(".runs") == []


def test_usage_adds_up_by_submitter_and_by_label(browser, sweep):
    def rows():
        return {row.split("\t")[0]: row.split("\t")[1] for row in browser.texts("tbody tr")}

    browser.open(f"{sweep}/#/usage?by=submitter")
    browser.see("By submitter", "h2")
    assert rows() == {"ada": "4", "ben": "4", MARKUP: "1"}
    browser.click("By label")
    browser.type("Label key", "sweep")
    browser.see("depth", "tbody")
    assert rows() == {"lr": "8", "depth": "1"}
    browser.click("depth", "tbody a")
    wait_until(lambda: rows() == {f"{s.NAMESPACE}/job/other": "1"}, "the runs with that label")
