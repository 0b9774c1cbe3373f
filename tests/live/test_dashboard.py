"""The dashboard in Chromium, on a real cluster."""

import pytest

from harness import job, pod, wait_until
from harness.browser import chromium
from harness.rbac import RUNS, enrol

WAIT = "until [ -e /tmp/{} ]; do sleep 0.2; done".format
# Without the page's own slow refresh, only the stream can bring a change. Its clock stands still, since its rest after
# a slow reply would be such a timer too.
NO_SLOW_TIMERS = """
const later = setTimeout;
window.setTimeout = (call, ms) => (ms >= 20000 ? 0 : later(call, ms));
performance.now = () => 0;
"""


@pytest.fixture
def browser(cluster, tmp_path):
    with cluster.network(), chromium(tmp_path) as started:
        yield started
        assert started.complaints() == []


def test_changes_and_log_lines_arrive_without_a_reload(browser, runlens, cluster, namespace):
    browser.devtools("Page.addScriptToEvaluateOnNewDocument", source=NO_SLOW_TIMERS)
    browser.open(runlens.inside(cluster).serve("-n", namespace.name).url)
    browser.see("Live", "header")
    browser.run("window.wasNotReloaded = true")
    script = f"echo first; {WAIT('go')}; echo second; echo ValueError: bad shard; sleep 2; exit 3"
    namespace.apply(job("train", script, suspend=True))
    browser.see("1 run is waiting", "h1")
    browser.click("train", ".cause .row a")
    browser.click("Follow")

    namespace.kubectl("patch", "job", "train", "-p", '{"spec": {"suspend": false}}')
    browser.see("first", ".line")
    browser.see("Active", ".page-head")
    namespace.kubectl("exec", "job/train", "--", "touch", "/tmp/go")
    browser.see("bad shard", ".line")
    assert browser.texts(".line samp") == ["first", "second", "ValueError: bad shard"]
    browser.see("Failed", ".page-head")
    browser.see("ValueError: bad shard", ".quote")
    assert browser.run("return window.wasNotReloaded")


def test_a_log_that_is_not_followed_gets_the_lines_of_a_failure(browser, runlens, cluster, namespace):
    script = f"echo first; {WAIT('a')}; echo second; {WAIT('b')}; echo ValueError: bad; sleep 2; exit 3"
    namespace.apply(job("train", script))
    server = runlens.inside(cluster).serve("-n", namespace.name)
    wait_until(lambda: server.json("run", run_id="train")["lifecycle"] == "active", "its start")
    wait_until(lambda: server.json("logs", run_id="train").get("records"), "its first line")
    browser.open(f"{server.url}/#/run?id=train")
    browser.see("first", ".line")
    namespace.kubectl("exec", "job/train", "--", "touch", "/tmp/a")
    wait_until(lambda: len(server.json("logs", run_id="train")["records"]) == 2, "the second line")
    browser.click("Load newer lines")
    browser.see("second", ".line")
    namespace.kubectl("exec", "job/train", "--", "touch", "/tmp/b")
    browser.see("ValueError: bad", ".line")
    assert browser.texts(".line samp") == ["first", "second", "ValueError: bad"]


def test_the_lines_on_the_page_can_be_saved_after_their_pod_has_gone(browser, runlens, cluster, namespace):
    namespace.apply(job("train", "echo first; echo second; sleep 600"))
    server = runlens.inside(cluster).serve("-n", namespace.name)
    wait_until(lambda: len(server.json("logs", run_id="train").get("records", [])) == 2, "both lines")
    browser.open(f"{server.url}/#/run?id=train")
    browser.see("second", ".line")
    namespace.kubectl("delete", "job", "train", "--cascade=foreground")
    browser.see("This run was deleted")
    browser.click("Download")
    assert [line.split(" ", 2)[2] for line in browser.downloaded("train.log").splitlines()] == ["first", "second"]
    browser.see("that only this page still had", ".logs [role=alert]")


def test_a_caller_sees_what_they_may_and_is_told_of_the_rest(browser, runlens, cluster, namespace):
    namespace.apply(pod("mine"))
    token = enrol(cluster, "reader", namespace.name, at_home=[RUNS])["Authorization"]
    browser.open(runlens.inside(cluster).serve("--auth", "kubernetes").url + "/#/runs")
    browser.type_into("input[type=password]", f"{token}\n")
    wait_until(lambda: browser.texts(".run-name a") == ["mine"], "the caller's one run")
    browser.see("Live", "header")
    browser.click("mine")
    browser.see("You may not see this", ".logs")
    browser.click("Nodes", "nav a")
    browser.see("You may not see this")
    browser.click("Overview", "nav a")
    browser.see("Unknown", ".tiles")
