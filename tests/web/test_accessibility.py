"""axe-core on every page, in both themes and at both widths."""

import pytest

from harness.browser import LAPTOP, PHONE

PAGES = {
    "": ".pressure",
    "runs": ".runs",
    "run?id=long-context-32k&q=memory": ".line mark",
    "run?id=leaderboard": ".quote",
    "run?id=whisper-tune": ".plots canvas",
    "top": ".run-name",
    "sweep": ".empty",
    "queues": ".tree",
    "queue?name=llm": "table",
    "nodes": ".gpus",
    "node?name=gpu-3": "table",
    "fit": "textarea",
    "history": ".runs",
    "usage": ".chart canvas",
}


@pytest.mark.parametrize(("size", "theme"), [(LAPTOP, "light"), (PHONE, "dark")], ids=["laptop-light", "phone-dark"])
@pytest.mark.parametrize("page", PAGES)
def test_axe_finds_nothing_and_nothing_overflows(browser, demo, page, size, theme):
    browser.emulate(size, theme)
    browser.open(f"{demo}/#/{page}")
    browser.see(selector=PAGES[page])
    browser.settle()
    assert browser.accessibility_faults() == []
    assert browser.run("return document.documentElement.scrollWidth") <= size[0]
    loaded = browser.run("return performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert all(address.startswith(f"{demo}/") for address in loaded)
