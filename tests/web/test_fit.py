"""The page on which a manifest is pasted."""

from harness import DATA, Runlens
from harness.browser import PHONE, Browser

RECORDING = DATA / "admissions/02"
MANIFEST = (RECORDING / "job.yaml").read_text()


def try_manifest(browser: Browser, text: str) -> None:
    paste = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input', {bubbles: true}))"
    browser.run_on("", "textarea", paste, text)
    browser.click("Try it")


def test_a_pasted_manifest_gets_its_answer(browser: Browser, runlens: Runlens) -> None:
    browser.open(runlens.serve("--from", RECORDING / "cluster.json").url)
    browser.click("Fit", "nav a")
    try_manifest(browser, MANIFEST.replace("queue-name: gpu", "queue-name: <i id=injected>"))
    browser.see('has no LocalQueue "<i id=injected>"', ".verdict.failed")
    browser.see("Use queue gpu, which would preempt sweep-24.", ".evidence")
    assert browser.texts("#injected") == []

    try_manifest(browser, "kind: [")
    browser.see("not valid YAML at line 1", "[role=alert]")
    assert browser.texts(".verdict") == []

    try_manifest(browser, MANIFEST)
    browser.see("Would start by preempting", ".verdict.active h2")
    assert browser.run("return [location.hash, JSON.stringify([localStorage, sessionStorage]).includes('Job')]") == [
        "#/fit",
        False,
    ]
    browser.emulate(PHONE, "dark")
    assert browser.accessibility_faults() == []
    assert browser.run("return document.documentElement.scrollWidth") <= PHONE[0]
    browser.click("nlp/job/sweep-24")
    browser.see("sweep-24", "h1")
