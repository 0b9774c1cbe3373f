import pytest

from harness.browser import chromium


@pytest.fixture(scope="module")
def module_browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("browser")) as started:
        yield started


@pytest.fixture
def browser(module_browser):
    """Chromium at a laptop's width. An exception in a page, or a breach of its policy, fails the test."""
    module_browser.emulate()
    yield module_browser
    complaints = module_browser.complaints()
    module_browser.driver.get("about:blank")
    assert complaints == []


@pytest.fixture(scope="module")
def demo(module_runlens):
    return module_runlens.serve("--demo").url
