"""Headless browsers, driven as a user would. For a lab's server, start and use one inside `with lab.network():`."""

import os
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.needs import need_program, unavailable
from harness.paths import ROOT
from harness.waiting import wait_until

LAPTOP = (1366, 860)
PHONE = (375, 740)
# No request of the browser's own leaves the machine.
FLAGS = [
    "--headless",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--hide-scrollbars",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--no-first-run",
    "--no-proxy-server",
]
FIND = """
const [selector, text] = arguments;
// In Firefox, a select has no innerText.
const textOf = (e) => (e instanceof HTMLSelectElement ? e.textContent : e.innerText);
return [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility() && textOf(e).includes(text));
"""
# An answer can move the page between the driver's aim and its click. Such a click is stopped, and noted.
GUARD_CLICK = """
const [target] = arguments;
const guard = (window.clickGuard = new AbortController());
const check = (event) => {
  if (target.contains(event.target)) return;
  guard.hasMissed = true;
  event.preventDefault();
  event.stopImmediatePropagation();
};
addEventListener("click", check, { capture: true, once: true, signal: guard.signal });
"""
END_GUARD = "const guard = window.clickGuard; delete window.clickGuard; guard?.abort(); return guard?.hasMissed"


@dataclass
class Browser(ABC):
    driver: Any
    downloads: Path

    def run(self, script: str, *arguments: object) -> Any:
        """Waits for a promise that the script returns."""
        return self.driver.execute_script(script, *arguments)

    def open(self, url: str) -> None:
        """Loads the page anew, even if only the fragment differs."""
        self.driver.get("about:blank")
        self.driver.get(url)

    @property
    def fragment(self) -> str:
        return str(self.run("return location.hash"))

    @abstractmethod
    def emulate(self, size: tuple[int, int] = LAPTOP, theme: str = "light") -> None:
        """Sets the page's size, and the theme of the system."""

    def texts(self, selector: str) -> list[str]:
        """Of the matching elements as they are now."""
        return list(self.run("return [...document.querySelectorAll(arguments[0])].map((e) => e.innerText)", selector))

    def use(self, text: str, selector: str, action: Callable[[Any], Any]) -> Any:
        """Waits for a visible element that holds `text`, and returns what `action` makes of the first."""
        from selenium.common import ElementClickInterceptedException, StaleElementReferenceException

        def attempt() -> list[Any]:
            try:
                elements = self.run(FIND, selector, text)
                assert elements, "the page shows: " + self.texts("body")[0][:1500]
                return [action(elements[0])]
            except (ElementClickInterceptedException, StaleElementReferenceException) as error:
                # An answer that arrives just then can move or replace it, even before the script has returned it.
                raise AssertionError(error.msg) from error

        return wait_until(attempt, f"{text!r} in {selector}", timeout=60, interval=0.05)[0]

    def see(self, text: str = "", selector: str = "main") -> Any:
        """The page can replace the element at any time. To act on it, call `use`."""
        return self.use(text, selector, lambda element: element)

    def read(self, text: str, selector: str) -> str:
        return str(self.use(text, selector, lambda element: element.text))

    def run_on(self, text: str, selector: str, script: str, *arguments: object) -> Any:
        """The element is the script's first argument."""
        return self.use(text, selector, lambda element: self.run(script, element, *arguments))

    def settle(self) -> None:
        """Waits until no part of the page is loading."""
        busy = "return !document.querySelector('h1') || !!document.querySelector('.loading, [aria-busy=true]')"
        wait_until(lambda: not self.run(busy), "the page to load", timeout=60, interval=0.05)

    def click(self, text: str, selector: str = "a, button") -> None:
        def hit(element: Any) -> None:
            self.run(GUARD_CLICK, element)
            try:
                element.click()
            finally:
                has_missed = self.run(END_GUARD)
            assert not has_missed, "the click hit something else"

        self.use(text, selector, hit)

    def click_at(self, x: float, y: float) -> None:
        from selenium.webdriver.common.actions.action_builder import ActionBuilder

        actions = ActionBuilder(self.driver)
        actions.pointer_action.move_to_location(int(x), int(y)).click()
        actions.perform()

    def type_into(self, selector: str, text: str) -> None:
        self.use("", selector, lambda element: element.send_keys(text))

    def type(self, label: str, text: str) -> None:
        self.type_into(f'input[aria-label="{label}"]', text)

    def choose(self, label: str, option: str) -> None:
        find = "return [...arguments[0].options].find((o) => o.text.includes(arguments[1]))"
        self.use(option, f'select[aria-label="{label}"]', lambda select: self.run(find, select, option).click())

    def press(self, keys: str) -> None:
        self.driver.switch_to.active_element.send_keys(keys)

    def downloaded(self, name: str) -> str:
        path = self.downloads / name
        wait_until(lambda: path.exists() and path.stat().st_size > 0, f"the download of {name}", timeout=60)
        text = path.read_text()
        path.unlink()
        return text

    @abstractmethod
    def complaints(self) -> list[str]:
        """Exceptions and breaches of the content security policy since the last call."""

    def accessibility_faults(self) -> list[str]:
        """All that axe-core finds, of any impact."""
        if not self.run("return 'axe' in window"):
            subprocess.run([ROOT / "scripts/npm-install"], check=True)
            self.run((ROOT / "node_modules/axe-core/axe.min.js").read_text())
        faults = self.run("return axe.run({resultTypes: ['violations'], preload: false}).then((r) => r.violations)")
        return [
            f"{f['id']} ({f['impact']}): {node['html']} {node['failureSummary']}" for f in faults for node in f["nodes"]
        ]


class Chromium(Browser):
    def devtools(self, command: str, **parameters: object) -> Any:
        return self.driver.execute_cdp_cmd(command, parameters)

    def emulate(self, size: tuple[int, int] = LAPTOP, theme: str = "light") -> None:
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": size == PHONE}
        self.devtools("Emulation.setDeviceMetricsOverride", **metrics)
        self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": theme}])

    def complaints(self) -> list[str]:
        entries = self.driver.get_log("browser")
        return [entry["message"] for entry in entries if entry["level"] == "SEVERE" and entry["source"] != "network"]


def need_selenium() -> Any:
    try:
        from selenium import webdriver
    except ImportError:
        unavailable("needs python3-selenium; see scripts/packages/")
    return webdriver


@contextmanager
def chromium(folder: Path) -> Iterator[Chromium]:
    """With a new profile under `folder`."""
    webdriver = need_selenium()
    options = webdriver.ChromeOptions()
    options.binary_location = need_program("chromium")
    # Chromium's sandbox refuses to start as root.
    for flag in [*FLAGS, f"--user-data-dir={folder / 'profile'}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(flag)
    options.ignore_local_proxy_environment_variables()
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    driver = webdriver.Chrome(service=webdriver.chrome.service.Service(need_program("chromedriver")), options=options)
    try:
        browser = Chromium(driver, folder / "downloads")
        driver.set_script_timeout(120)
        browser.devtools("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(browser.downloads))
        browser.emulate()
        yield browser
    finally:
        driver.quit()
