"""The dashboard, on the demo and on staged clusters."""

import http.client
import re
import socket
from http.server import BaseHTTPRequestHandler

import pytest

from harness import DATA, serving, wait_until
from harness import scenes as s
from harness.past import ran
from harness.starts import HOUR, holder, waiter

ENTER = "\ue007"
TOKEN = "0123456789abcdef0123456789abcdef"
MARKUP = "<img src=x onerror=alert(1)><i id=injected>"


def names(browser):
    return browser.texts(".runs .run-name a")


def expect_names(browser, wanted):
    def are_shown():
        assert names(browser) == wanted
        return True

    wait_until(are_shown, timeout=60)


def test_from_the_overview_to_a_failed_run_to_its_telling_line(browser, demo):
    browser.open(demo)
    browser.see("7 runs have failed, and 12 are waiting", "h1")
    browser.see("4 free of 32", ".tiles")
    browser.see("14 of 12, 2 borrowed", ".pressure")
    browser.click("long-context-32k")
    browser.see("rank 2 ran out of GPU memory and took 3 other ranks down", ".verdict")
    assert "rank 2" in browser.read("Culprit", ".pod.culprit")
    assert len(browser.texts(".pod.victim")) == 3

    browser.click("Show in logs")
    in_sight = "const box = arguments[0].getBoundingClientRect(); return box.top >= 0 && box.bottom <= innerHeight"
    telling = ("torch.OutOfMemoryError: CUDA out of memory", ".line[aria-current]")
    wait_until(lambda: browser.run_on(*telling, in_sight), "the line to be in sight")
    browser.see("loss.backward()", ".line")
    assert not any("[rank0]" in line for line in browser.texts(".line"))

    browser.open(demo + browser.fragment)
    wait_until(lambda: browser.run_on(*telling, in_sight), "its link to open on it")


@pytest.mark.parametrize("run", ["leaderboard", "depth-pretrain"])
def test_a_telling_line_is_found_before_a_restart_and_in_an_init_container(browser, demo, run):
    browser.open(f"{demo}/#/run?id={run}")
    quote = browser.read("", ".quote samp")
    browser.click("Error line")
    browser.see(quote, ".line[aria-current]")


def test_search_filters_and_order_are_kept_in_the_url(browser, demo):
    browser.open(f"{demo}/#/runs")
    browser.see("36 runs")
    browser.press("/")
    browser.press("model")
    expect_names(browser, ["reward-model-b", "reward-model-a"])
    browser.click("Run", "th a")
    expect_names(browser, ["reward-model-a", "reward-model-b"])
    browser.click("Failed", ".tabs a")
    browser.see("No run matches")
    browser.driver.back()
    browser.open(demo + browser.fragment)
    expect_names(browser, ["reward-model-a", "reward-model-b"])

    browser.open(f"{demo}/#/runs")
    browser.choose("Cause", "GPU fragmentation")
    expect_names(browser, ["vit-huge-finetune"])


def test_back_returns_to_the_place_in_a_list(browser, demo):
    browser.open(f"{demo}/#/runs")
    browser.see("llama-8b-sft", ".runs")
    top = browser.run_on("llama-8b-sft", ".runs a", "arguments[0].scrollIntoView({block: 'center'}); return scrollY")
    browser.click("llama-8b-sft", ".runs a")
    browser.see("llama-8b-sft", "h1")
    assert (browser.run("return scrollY"), top > 0) == (0, True)
    browser.driver.back()
    wait_until(lambda: browser.run("return scrollY") == top, "the list's position")


def test_each_of_two_namesakes_opens_itself(browser, runlens, tmp_path):
    old, new = ran("tick", 4, -3, None, uid="old"), ran("tick", 1, -1, None, uid="new")
    objects = [s.machine("gpu-1"), s.with_metadata(old[1], name="tick-old"), *new]
    url = runlens.serve("--from", s.stage(tmp_path, objects)).url
    browser.open(f"{url}/#/runs?sort=-gpus")
    expect_names(browser, ["tick", "tick"])
    browser.click("tick", ".runs a")
    browser.see("4 held of 4", ".page-head")

    for gpus in (1, 4):
        browser.open(f"{url}/#/nodes")
        browser.use(str(gpus), ".tenants li", lambda tenant: tenant.find_element("tag name", "a").click())
        browser.see(f"{gpus} held of {gpus}", ".page-head")


def test_nodes_are_found_by_a_run_without_gpus(browser, demo):
    browser.open(f"{demo}/#/nodes?search=leaderboard")
    wait_until(lambda: len(browser.texts(".nodes > li")) == 3, "its nodes")


def test_lines_of_several_days_are_dated(browser, runlens, tmp_path):
    log = b"".join(s.printed(f"{days} days ago", at=900 + days * 86400) for days in (2, 1, 1))
    browser.open(runlens.serve("--from", s.stage(tmp_path, [s.pod("long")], {"long": log})).url + "/#/run?id=long")
    browser.see("1 days ago", ".line")
    assert len(set(browser.texts(".lines .day"))) == len(browser.texts(".lines .day")) == 2


def test_a_rollout_shows_its_versions(browser, demo):
    browser.open(f"{demo}/#/run?id=leaderboard")
    browser.see("revision 2")
    rows = [row.split() for row in browser.texts('[aria-label="Versions"] tbody tr')]
    assert [row[:-1] for row in rows] == [["revision", "2", "newest", "1", "0", "1"], ["revision", "1", "2", "2", "0"]]


def test_queues_form_a_tree_and_list_who_waits_in_order(browser, demo):
    browser.open(f"{demo}/#/queues")
    assert "6 of 8, 2 lent" in browser.read("research", ".tree")
    browser.click("llm", ".tree ul a")
    browser.see("llama-8b-sft", '[aria-label="Admitted"]')
    waiting = browser.texts('[aria-label="Waiting"] .run-name a')
    assert waiting == ["dpo-13b", "reward-model-a", "reward-model-b", "lr-sweep-7"]


def test_a_queue_and_a_run_show_the_expected_start(browser, runlens, tmp_path):
    objects = [s.kueue("ResourceFlavor", "h100", {}), s.machine("gpu-1"), *s.queue("q", 8)]
    folder = s.stage(tmp_path, [*objects, *holder("pretrain", 8, limit=3 * HOUR), *waiter("tune", 8)])
    browser.open(f"{runlens.serve('--from', folder).url}/#/queue?name=q")
    browser.see("within 3h", '[aria-label="Waiting"]')
    browser.click("tune", '[aria-label="Waiting"] a')
    browser.see("within 3h, once pretrain ends; from time limits", ".evidence")
    browser.click("pretrain", ".evidence a")
    browser.see("pretrain", "h1")


def test_the_nodes_show_fragmentation_and_lead_to_a_drain_forecast(browser, demo):
    browser.open(f"{demo}/#/nodes")
    browser.see("4 free of 32, but no more than 2 on one node")
    assert (len(browser.texts(".gpus i")), len(browser.texts(".gpus .fill-free"))) == (32, 4)
    browser.click("With problems")
    wait_until(lambda: len(browser.texts(".node")) == 1)
    browser.click("gpu-3")
    browser.see("Lost", '[aria-label="Runs"] tr')


def test_a_large_cluster_is_paged_and_mapped(browser, runlens, tmp_path):
    jobs = [s.job(f"job-{i:03}", spec={"suspend": True}) for i in range(120)]
    wide = s.failed(*(s.exited(1, at=100 if rank == 37 else 50) for rank in range(64)))
    nodes = [s.machine(f"gpu-{i}", ready=str(i != 150)) for i in range(200)]
    url = runlens.serve("--from", s.stage(tmp_path, [*jobs, *wide, *nodes])).url
    browser.open(f"{url}/#/runs?sort=name")
    browser.click("Next")
    expect_names(browser, [f"job-{i:03}" for i in range(50, 100)])
    browser.click("Last")
    browser.click("run", ".run-name a")
    browser.see("37", ".ranks .culprit")
    assert len(browser.texts(".ranks a")) == 64
    assert "rank 37" in browser.texts(".pod")[0]

    browser.click("Nodes", "nav a")
    corner = browser.run_on("", "canvas", "const {x, y} = arguments[0].getBoundingClientRect(); return [x, y]")
    assert len(browser.texts(".node")) == 48
    browser.click_at(corner[0] + 4, corner[1] + 4)
    browser.see("gpu-150", "h1")


def test_markup_from_a_cluster_stays_text(browser, runlens, tmp_path):
    name = f"run{MARKUP}".replace("/", "")
    owner = s.job(name, ends="Failed", reason="BackoffLimitExceeded")
    objects = [
        owner,
        s.pod("pod-0", s.exited(1), on=MARKUP, owner=owner),
        s.pod("puller", s.stuck("ErrImagePull", MARKUP), on=MARKUP, spec=s.template(1)),
        s.machine(MARKUP, labels={"nvidia.com/gpu.product": MARKUP}, problems=[s.condition(MARKUP, message=MARKUP)]),
        *s.queue(MARKUP, 8, cohortName=MARKUP),
        *s.queued("queued", MARKUP, 16),
    ]
    folder = s.stage(tmp_path, objects, {"pod-0/main": s.printed(f"ValueError: {MARKUP}")})
    url = runlens.serve("--from", folder).url

    def shows_it_as_text(*selectors):
        for selector in selectors:
            browser.see(MARKUP, selector)
        assert browser.texts("img, #injected") == []

    browser.open(url)
    shows_it_as_text(".cause", ".pressure", ".node-problems")
    browser.click(name, ".cause .row a")
    shows_it_as_text("h1", ".quote", ".pod", ".line")
    browser.type("Search the logs", MARKUP)
    shows_it_as_text("mark")
    for page, selector in [("run?id=puller", ".pod"), ("runs", ".runs"), ("queues", ".tree"), ("nodes", ".node")]:
        browser.open(f"{url}/#/{page}")
        shows_it_as_text(selector)
    browser.click(MARKUP, ".node a")
    shows_it_as_text("h1", ".divided")
    browser.open(f"{url}/#/run?id={MARKUP}x")
    shows_it_as_text("[role=alert]")

    refusal = browser.run(
        "try { document.body.innerHTML = arguments[0] } catch (error) { return error.message }", MARKUP
    )
    is_about_policy = re.compile("TrustedHTML|Sink type mismatch|require-trusted-types-for").search
    assert all(is_about_policy(complaint) for complaint in [refusal, *wait_until(browser.complaints)])


def test_what_is_missing_never_looks_calm(browser, runlens, demo, tmp_path):
    for page, words in [
        ("run?id=long-context", "long-context-32k"),
        ("node?name=gpu-9", "Not found"),
        ("runs?queue=lm", "This view is incomplete"),
        ("runs?lifecycle=asleep", "This request is not valid"),
        ("run?id=dpo-13b", "No lines"),
        ("constructor", "No such page"),
        ("node?name=", "No such page"),
        ("run?id=long-context-32k&at=2026-12-25T06:03:17Z&line=other", "The line of this link is not in this log"),
    ]:
        browser.open(f"{demo}/#/{page}")
        browser.see(words)

    browser.open(
        runlens.serve(
            "--from", s.stage(tmp_path / "down", [s.machine("gpu-1", ready="Unknown"), s.pod("done", s.completed())])
        ).url
    )
    browser.see("1 node is not ready", "h1")

    server = runlens.serve("--from", s.stage(tmp_path, [s.pod("fine")]))
    browser.open(server.url)
    browser.see("The nodes were not read", ".tiles")
    browser.see("Recorded", "header")
    server.process.stop()
    browser.see("Reconnecting", "header")
    browser.see("The connection to the server is lost", "[role=alert]")
    browser.see("This is how it was on", "[role=alert]")
    browser.click("Runs", "nav a")
    browser.see("No connection")
    runlens.serve("--demo", "--listen", server.url.removeprefix("http://"))
    browser.see("36 runs")
    browser.see("Recorded", "header")


def test_a_source_that_is_down_is_not_an_empty_cluster(browser, runlens):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        browser.open(runlens.serve("--nomad", f"http://127.0.0.1:{deaf.getsockname()[1]}", ready=False).url)
        browser.see("Source unavailable", "header")
        browser.see(str(deaf.getsockname()[1]), "[role=alert]")
        assert browser.texts("h1") == ["Overview"]


def test_under_auth_it_asks_for_a_token_and_keeps_the_link(browser, runlens, tmp_path):
    (tmp_path / "tokens").write_text(TOKEN)
    url = runlens.serve("--demo", "--auth", f"token:{tmp_path / 'tokens'}").url
    browser.open(f"{url}/#/run?id=long-context-32k")
    browser.type_into("input[type=password]", f"wrong{ENTER}")
    browser.see("wrong or revoked", "[role=alert]")
    assert browser.accessibility_faults() == []
    browser.type_into("input[type=password]", f" {TOKEN}{ENTER}")
    browser.see("CUDA out of memory", ".line")
    browser.see("Recorded", "header")
    assert TOKEN not in browser.run("return location.href + document.cookie + JSON.stringify(localStorage)")

    browser.driver.refresh()
    browser.see("Culprit")
    browser.click("Sign out")
    browser.see("Sign in", "h1")
    assert browser.run("return sessionStorage.length") == 0
    assert "Culprit" not in browser.texts("body")[0]


def test_it_works_under_a_path_of_a_proxy_that_adds_the_token(browser, runlens, tmp_path):
    (tmp_path / "tokens").write_text(TOKEN)
    server = runlens.serve("--demo", "--auth", f"token:{tmp_path / 'tokens'}")
    paths = []

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            path, headers = self.path.removeprefix("/tools/runlens"), {"Authorization": f"Bearer {TOKEN}"}
            with server.stream(path, headers) as reply:
                self.send_response(reply.status)
                self.send_header("Content-Type", reply.headers["Content-Type"])
                self.end_headers()
                try:
                    while piece := reply.read1():
                        self.wfile.write(piece)
                except (ConnectionError, http.client.IncompleteRead):
                    pass

    with serving(Proxy) as proxy:
        browser.open(f"{proxy}/tools/runlens/")
        browser.click("long-context-32k")
        browser.see("CUDA out of memory", ".line")
        browser.see("Recorded", "header")
        browser.driver.get("about:blank")
        server.process.stop()
    assert all(path.startswith("/tools/runlens/") for path in paths), paths


def test_the_keyboard_reaches_a_run_and_the_theme_is_kept(browser, demo):
    tab, enter = "\ue004", "\ue007"
    browser.open(f"{demo}/#/runs?search=long-context")
    browser.see("long-context-32k")
    browser.press(tab)
    browser.press(enter)
    for _ in range(25):
        if browser.run("return document.activeElement.innerText") != "long-context-32k":
            browser.press(tab)
    browser.press(enter)
    browser.see("Culprit")
    assert browser.run("return document.activeElement.tagName") == "MAIN"

    def is_dark():
        return (
            int(re.findall(r"\d+", browser.run("return getComputedStyle(document.documentElement).backgroundColor"))[0])
            < 50
        )

    assert not is_dark()
    browser.click("", '[aria-label="Use the dark theme"]')
    browser.driver.refresh()
    browser.see("Culprit")
    assert is_dark()
    browser.click("", '[aria-label="Use the light theme"]')
    assert not is_dark()


def test_from_the_overview_to_a_hung_run_and_its_progress(browser, runlens):
    browser.open(runlens.serve("--from", DATA / "training-failures/deadlock").url)
    browser.see("1 active run needs attention", "h1")
    browser.click("deadlock")
    browser.see("It is hung at step 4", ".verdict")
    browser.see("4 steps", ".figure")
