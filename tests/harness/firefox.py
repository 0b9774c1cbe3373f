"""Headless Firefox, with the same verbs as Chromium."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.browser import LAPTOP, Browser, need_selenium
from harness.needs import need_program
from harness.waiting import wait_until

# No request of the browser's own leaves the machine: it resolves no names, and its background services are off.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    # One process for all pages, since starting one for each takes longer than most tests.
    "fission.autostart": False,
    "dom.ipc.processCount": 1,
    "dom.ipc.keepProcessesAlive.web": 1,
    "dom.ipc.processPrelaunch.enabled": False,
}
# Firefox ends itself rather than connect to anything but loopback.
ENVIRONMENT = {"MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}

# A window cannot be as narrow as a phone, but the page inside it can.
EMULATE = """
const [width, height, isDark] = arguments;
gBrowser.selectedBrowser.style.cssText = `width: ${width}px; height: ${height}px`;
Services.prefs.setIntPref("layout.css.prefers-color-scheme.content-override", isDark ? 0 : 1);
"""
TAKE_ERRORS = """
const messages = Services.console.getMessageArray();
Services.console.reset();
return messages
  .filter((m) => m instanceof Ci.nsIScriptError && m.logLevel === m.error && m.sourceName.startsWith("http"))
  .map((m) => m.errorMessage);
"""


class Firefox(Browser):
    def run_in_window(self, script: str, *arguments: object) -> Any:
        """In the browser's own window, around the page."""
        with self.driver.context(self.driver.CONTEXT_CHROME):
            return self.run(script, *arguments)

    def emulate(self, size: tuple[int, int] = LAPTOP, theme: str = "light") -> None:
        wanted = [*size, theme == "dark"]
        self.run_in_window(EMULATE, *wanted)
        present = "return [innerWidth, innerHeight, matchMedia('(prefers-color-scheme: dark)').matches]"
        wait_until(lambda: list(self.run(present)) == wanted, "the page's new size and theme", interval=0.02)

    def complaints(self) -> list[str]:
        return list(self.run_in_window(TAKE_ERRORS))


@contextmanager
def firefox(folder: Path) -> Iterator[Firefox]:
    """With a new profile under `folder`."""
    webdriver = need_selenium()
    downloads = folder / "downloads"
    options = webdriver.FirefoxOptions()
    options.binary_location = need_program("firefox-esr")
    for flag in ("--headless", f"--width={LAPTOP[0] + 100}", f"--height={LAPTOP[1] + 200}"):
        options.add_argument(flag)
    saving = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    for name, value in (PREFERENCES | saving | {"browser.download.alwaysOpenPanel": False}).items():
        options.set_preference(name, value)
    options.ignore_local_proxy_environment_variables()
    service = webdriver.firefox.service.Service(
        need_program("geckodriver"),
        service_args=["--allow-system-access", "--profile-root", str(folder)],
        log_path=str(folder / "geckodriver.log"),
        env=os.environ | ENVIRONMENT | {"HOME": str(folder)},
    )
    driver = webdriver.Firefox(service=service, options=options)
    try:
        browser = Firefox(driver, downloads)
        driver.set_script_timeout(120)
        browser.emulate()
        yield browser
    finally:
        driver.quit()
