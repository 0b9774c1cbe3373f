"""The log pane, on recordings."""

import pytest

from harness import log_pane, wait_until
from harness import scenes as s


def serve_log(runlens, folder, log):
    return runlens.serve("--from", s.stage(folder, [s.pod("run")], {"run": log}))


@pytest.mark.parametrize("lines_a_second", [10, 1000], ids=["with times", "all at one time"])
def test_logs_page_back_search_and_download(browser, runlens, tmp_path, lines_a_second):
    texts = [f"{'ERROR' if i == 100 else 'INFO'} step {i}." for i in range(700)]
    log = b"".join(s.printed(text, at=900 - i // lines_a_second) for i, text in enumerate(texts))
    folder = s.stage(
        tmp_path, s.ranks(s.job("run", 2), [s.running()] * 2), {"run-0/main": log, "run-1/main": s.printed("other")}
    )
    browser.open(f"{runlens.serve('--from', folder).url}/#/run?id=run")
    browser.see("other", ".line")
    browser.choose("Pod", "Rank 0")
    wait_until(lambda: browser.texts(".line samp")[-1:] == ["INFO step 699."], "the pod's last line")
    assert len(browser.texts(".line")) < 120
    log_pane.scroll(browser, -100_000)
    place = log_pane.first_in_sight(browser)
    browser.click("Load older lines")
    browser.see("step 499.", ".line")
    log_pane.scroll(browser, place[1])
    assert log_pane.first_in_sight(browser) == [place[0], 0]
    log_pane.load_all(browser)
    browser.see("No earlier lines")
    assert log_pane.rows(browser) == log_pane.saved(browser, "run-0") == texts

    browser.type("Search the logs", "STEP 42")
    wait_until(lambda: len(browser.texts(".line mark")) == 11)
    browser.choose("Severity", "Errors")
    browser.see("No line matches")

    browser.open(browser.driver.current_url.replace("STEP+42", ""))
    browser.click("", ".line a")
    browser.see("step 100.", ".line[aria-current]")
    log_pane.scroll(browser, 100_000)
    place = log_pane.first_in_sight(browser)
    # Firefox's driver would scroll the button to the pane's edge first.
    browser.run_on("Load newer lines", "button", "arguments[0].click()")
    browser.see("step 310.", ".line")
    assert log_pane.first_in_sight(browser) == place
    log_pane.load_all(browser)
    assert log_pane.rows(browser) == texts

    browser.click("Follow")
    browser.see("No more lines will come")
    log_pane.load_all(browser)
    assert log_pane.rows(browser) == texts


def test_a_link_finds_its_line_among_20000_of_one_time(browser, runlens, tmp_path):
    server = serve_log(runlens, tmp_path, b"".join(s.printed(f"line {i}.") for i in range(20_000)))
    for number in (7, 12_345):
        (line,) = server.json("logs", run_id="run", q=f"line {number}.")["records"]
        browser.open(f"{server.url}/#/run?id=run&at={line['timestamp'].replace('+', '%2B')}&line={line['id']}")
        browser.see(f"line {number}.", ".line[aria-current]")
        texts = browser.texts(".line samp")
        assert texts[texts.index(f"line {number}.") - 1 :][:3] == [f"line {number + i}." for i in (-1, 0, 1)]


def test_a_long_line_is_folded_and_shows_a_match_wherever_it_is(browser, runlens, tmp_path):
    log = s.printed("0.1 " * 2000 + "near" + " 0.2" * 20_000 + " far")
    browser.open(f"{serve_log(runlens, tmp_path, log).url}/#/run?id=run&q=near")
    browser.see("near", ".line mark")
    assert len(browser.texts(".line samp")[0]) < 700
    browser.click("Show more")
    assert len(browser.read("Show less", ".line samp")) > 16_000
    browser.open(browser.driver.current_url.replace("near", "far"))
    browser.see("far", ".line mark")
    browser.open(browser.driver.current_url.replace("far", "0."))
    browser.click("Show more")
    assert len(browser.texts(".line mark")) == 5


def test_the_note_of_a_download_goes_with_its_cause(browser, runlens, tmp_path):
    runlens("snapshot", tmp_path / "one", "llama-8b-sft", "--demo")
    browser.open(f"{runlens.serve('--from', tmp_path / 'one').url}/#/run?id=llama-8b-sft&q=nothing+like+it")
    browser.click("Download")
    browser.see("Nothing was saved", ".logs [role=alert]")
    browser.run("location.hash = '#/run?id=llama-8b-sft'")
    browser.see(selector=".line")
    assert browser.texts(".logs [role=alert]") == []
    assert len(log_pane.saved(browser, "llama-8b-sft")) > 200
    assert browser.texts(".logs [role=alert]") == []
