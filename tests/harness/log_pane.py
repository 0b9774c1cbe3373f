"""The dashboard's log pane, which draws only the lines in sight, read as a user would: by scrolling."""

from typing import Any

from harness.browser import Browser
from harness.waiting import wait_until

READ_ALL = """
const box = document.querySelector(".lines");
const drawn = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
return (async () => {
  const rows = new Map();
  box.scrollTop = 0;
  for (let last = ""; ; ) {
    await drawn();
    const elements = [...box.querySelectorAll(".line, .gap")];
    for (const row of elements) {
      if (row.dataset.id) rows.set(row.dataset.id, row.lastChild.textContent);
      else rows.set(row.textContent, `! ${row.textContent}`);
    }
    const end = elements.findLast((row) => row.dataset.id);
    if (end.dataset.id === last) break;
    last = end.dataset.id;
    box.scrollTop = end.offsetTop;
  }
  box.scrollTop = box.scrollHeight;
  return [...rows.values()];
})();
"""
FIRST_IN_SIGHT = """
const box = document.querySelector(".lines");
const line = [...box.querySelectorAll(".line")].find((row) => row.offsetTop >= box.scrollTop);
return [line.lastChild.textContent, Math.round(line.offsetTop - box.scrollTop)];
"""


def rows(browser: Browser) -> list[str]:
    """All that are loaded: a line's text, or "! " and the words of a mark. It leaves the reader at the end."""
    browser.see(selector=".line")
    return list(browser.run(READ_ALL))


def lines(browser: Browser) -> list[str]:
    return [row for row in rows(browser) if not row.startswith("! ")]


def first_in_sight(browser: Browser) -> Any:
    """Its text, and its distance from the top of the pane."""
    return browser.run(FIRST_IN_SIGHT)


def scroll(browser: Browser, pixels: int) -> None:
    """Returns once the rows have been drawn, which is in the frame after that of the scroll event."""
    script = """document.querySelector('.lines').scrollTop += arguments[0];
    const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return frame().then(frame)"""
    browser.run(script, pixels)


def load_all(browser: Browser) -> None:
    """Of a log that does not grow."""

    def has_all() -> bool:
        browser.run("document.querySelector('.edge button:enabled')?.click()")
        return not browser.texts(".edge button")

    browser.see(selector=".line")
    wait_until(has_all, "all lines", interval=0.05)


def saved(browser: Browser, name: str) -> list[str]:
    """The texts of the lines that Download gives."""
    browser.click("Download")
    return [line.split(" ", 2)[2] for line in browser.downloaded(f"{name}.log").splitlines()]
