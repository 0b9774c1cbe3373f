"""The pages of GPU use, on the demo."""


def test_from_top_to_the_card_that_slows_a_run(browser, demo):
    browser.open(f"{demo}/#/top")
    browser.see("its 2 GPUs are idle", "tr")
    assert browser.texts(".run-name a")[:3] == ["tts-pretrain", "notebook-omar", "whisper-tune"]
    browser.click("whisper-tune")
    assert "Rank 1, GPU 5" in browser.read("Throttled", "tr")
    assert browser.texts(".plots small") == ["Utilization", "Power", "Memory"]


def test_usage_has_the_idle_hours(browser, demo):
    browser.open(f"{demo}/#/usage")
    browser.see("Idle", ".totals")
