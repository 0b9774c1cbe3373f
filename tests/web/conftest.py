import pytest

from harness.browser import chromium
from harness.firefox import firefox

BROWSERS = {"chromium": chromium, "firefox": firefox}


def pytest_generate_tests(metafunc):
    if "browser_name" in metafunc.fixturenames:
        names = ["chromium"] if metafunc.definition.get_closest_marker("chromium_only") else list(BROWSERS)
        metafunc.parametrize("browser_name", names, scope="module")


@pytest.fixture(scope="module")
def module_browser(browser_name, tmp_path_factory):
    with BROWSERS[browser_name](tmp_path_factory.mktemp(browser_name)) as started:
        yield started


@pytest.fixture
def browser(module_browser):
    """Each browser in turn, at a laptop's width. An exception in a page, or a breach of its policy, fails the test."""
    module_browser.emulate()
    yield module_browser
    complaints = module_browser.complaints()
    module_browser.driver.get("about:blank")
    assert complaints == []


@pytest.fixture(scope="module")
def demo(module_runlens):
    return module_runlens.serve("--demo").url
