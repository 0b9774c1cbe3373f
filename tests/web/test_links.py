"""What a verdict names is a link, unless there is nothing to open."""

from harness import scenes as s


def links(browser):
    browser.see(selector=".evidence")
    return browser.texts(".sentence a, .evidence a")


def test_quota_holders_and_the_queue_are_links(browser, demo):
    browser.open(f"{demo}/#/run?id=dpo-13b")
    wanted = {"llm", "llama-8b-sft", "release-candidate-eval", "tokenizer-distill", "vision-lab/job/vit-huge-finetune"}
    assert set(links(browser)) == wanted
    browser.click("vit-huge-finetune", ".evidence a")
    browser.see("GPU fragmentation", ".verdict")
    browser.click("gpu-1", ".evidence a")
    browser.see("gpu-1", "h1")


def test_a_misspelt_queue_is_no_link_and_its_suggestion_is_one(browser, demo):
    browser.open(f"{demo}/#/run?id=moe-router-test")
    assert set(links(browser)) == {"training", "burst"}
    assert "trainig" in browser.texts(".sentence")[0]
    assert not any("trainig" in text for text in browser.texts(".verdict a, .page-head a"))
    browser.click("training", ".sentence a")
    browser.see("dpo-13b", '[aria-label="Waiting"]')


def test_a_node_that_is_gone_is_no_link(browser, runlens, tmp_path):
    objects = [s.machine("gpu-1"), *s.failed(s.exited(1), on="gone")]
    browser.open(runlens.serve("--from", s.stage(tmp_path, objects)).url + "/#/run?id=run")
    browser.see("gone", ".verdict")
    browser.settle()
    assert browser.texts(".verdict a") == []
    browser.click("gone", ".pod a")
    browser.click("See what ran on this node")
    browser.see("run", ".run-name")
