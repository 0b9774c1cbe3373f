"""The dashboard's log pane on real kubelets, on Nomad, and on the stores that outlive pods."""

import json
import time

import pytest

from harness import container, job, log_pane, serving, wait_until
from harness.browser import chromium
from harness.builders import FILL_LOG
from harness.fake_google import FakeGoogle, gke_entry
from harness.fake_loki import Entry, FakeLoki
from harness.loki import URL as LOKI_URL
from harness.loki import push, running_loki
from harness.nomad import SECOND, Nomad, batch

WAIT = "until [ -e /tmp/{} ]; do sleep 0.1; done".format


def browser_in(lab, tmp_path_factory):
    with lab.network(), chromium(tmp_path_factory.mktemp("browser")) as started:
        yield started
        assert started.complaints() == []


@pytest.fixture(scope="module")
def browser(cluster, tmp_path_factory):
    yield from browser_in(cluster, tmp_path_factory)


@pytest.fixture
def server(runlens, cluster, namespace):
    return runlens.inside(cluster).serve("-n", namespace.name)


def open_run(browser, server, query="&follow=true", run="train"):
    wait_until(lambda: server.get("run", run_id=run).status == 200, "the run")
    browser.open(f"{server.url}/#/run?id={run}{query}")


def release(namespace, step, pod="job/train"):
    namespace.kubectl("exec", pod, "--", "touch", f"/tmp/{step}")


def await_line(server, text, run="train"):
    wait_until(lambda: server.json("logs", run_id=run, q=text).get("records"), f"the line {text!r}", interval=0.5)


def numbered(first, last):
    return [f"line {number}." for number in range(first, last + 1)]


def printing(first, last):
    return f"seq {first} {last} | sed 's/.*/line &./'"


def test_the_lines_of_deleted_pods_stay_and_are_saved(browser, server, namespace):
    script = f'seq 40 | sed "s/^/$JOB_COMPLETION_INDEX line /"; {WAIT("fail")}; echo ValueError: bad; sleep 1; exit 1'
    namespace.apply(job("train", script, pods=3))
    open_run(browser, server)
    wait_until(lambda: len(log_pane.lines(browser)) == 120, "all lines")
    pods = sorted(item["metadata"]["name"] for item in namespace.get("pods")["items"])
    release(namespace, "fail", pods[0])
    browser.see(f"{pods[2]} (deleted)", "select")
    browser.see(f"{pods[1]} (deleted)", "select")
    browser.see("No more lines will come")
    rows = log_pane.rows(browser)
    for rank in (1, 2):
        assert rows[rows.index(f"{rank} line 40") + 1].startswith(f"! Pod {pods[rank]} was deleted")
    saved = log_pane.saved(browser, "train")
    assert (len(saved), sorted(saved)) == (121, sorted(log_pane.lines(browser)))
    browser.see("80 lines of train-", ".logs [role=alert]")

    browser.choose("Pod", pods[1])
    wait_until(lambda: log_pane.lines(browser) == [f"1 line {i}" for i in range(1, 41)], "the deleted pod's lines")
    assert browser.texts(".download-note") == []


def test_a_suspended_job_keeps_its_lines_through_a_search_and_its_next_pod(browser, server, namespace):
    namespace.apply(job("train", 'echo "start of $HOSTNAME $(date +%s)"; echo step; trap exit TERM; sleep 600 & wait'))
    await_line(server, "step")
    open_run(browser, server, "")
    browser.see("step", ".line")
    first = log_pane.lines(browser)
    namespace.kubectl("patch", "job/train", "-p", '{"spec": {"suspend": true}}')
    browser.see("was deleted", ".gap")
    browser.type("Search the logs", "start")
    wait_until(lambda: browser.texts(".line samp") == first[:1], "the kept line that matches")
    browser.run("location.hash = '#/run?id=train&follow=true'")
    namespace.kubectl("patch", "job/train", "-p", '{"spec": {"suspend": false}}')
    wait_until(lambda: len(browser.texts(".line")) == 4, "the lines of both pods")
    assert [row[:5] for row in log_pane.rows(browser)] == ["start", "step", "! Pod", "start", "step"]
    wait_until(lambda: browser.texts(".logs .notice") == [], "the errors of the suspension to go")


def test_following_goes_on_from_its_last_line(browser, runlens, cluster, server, namespace):
    """After Follow was off, after the server's restart, and after the tab was hidden."""
    steps = [f"{printing(i * 400 + 1, i * 400 + 400)}; {WAIT(i)}" for i in range(4)]
    namespace.apply(job("train", "; ".join([printing(0, 0), WAIT("go"), *steps])))
    open_run(browser, server)
    browser.see("line 0.", ".line")
    release(namespace, "go")
    browser.see("line 400.", ".line")
    browser.click("Follow")
    release(namespace, 0)
    await_line(server, "line 800.")
    browser.click("Follow")
    browser.see("line 800.", ".line")

    log_pane.scroll(browser, -3000)
    place = log_pane.first_in_sight(browser)
    server.process.stop()
    browser.see("Reconnecting", ".logs")
    release(namespace, 1)
    server = runlens.inside(cluster).serve("-n", namespace.name, "--listen", server.url.removeprefix("http://"))
    browser.see("Following", ".logs")
    wait_until(lambda: browser.run("return document.querySelector('.lines').scrollHeight") > 23_000, "1,200 lines")
    assert log_pane.first_in_sight(browser) == place
    browser.click("Go to the end")
    browser.see("line 1200.", ".line")

    # More tabs than a browser has connections for one host.
    home = browser.driver.current_window_handle
    for _ in range(7):
        browser.driver.switch_to.new_window("tab")
        open_run(browser, server)
        browser.see("Following", ".logs")
        browser.see("Live", "header")
    release(namespace, 2)
    browser.see("line 1600.", ".line")
    for tab in set(browser.driver.window_handles) - {home}:
        browser.driver.switch_to.window(tab)
        browser.driver.close()
    browser.driver.switch_to.window(home)
    browser.see("line 1600.", ".line")
    assert log_pane.rows(browser) == numbered(0, 1600)


def test_a_page_that_was_opened_early_shows_the_last_lines_of_a_failure(browser, server, namespace):
    script = f"echo first; {WAIT('go')}; {printing(1, 6000)}; echo ValueError: bad; sleep 2; exit 1"
    namespace.apply(job("train", script, suspend=True))
    open_run(browser, server, "")
    browser.see("No lines", ".logs")
    namespace.kubectl("patch", "job/train", "-p", '{"spec": {"suspend": false}}')
    browser.see("Active", ".page-head")
    release(namespace, "go")
    browser.see("Failed", ".page-head")
    browser.see("ValueError: bad", ".line")
    assert browser.texts(".line samp")[-3:] == [*numbered(5999, 6000), "ValueError: bad"]
    browser.see("Load older lines")


def test_rotation_is_marked_where_lines_are_gone(browser, server, namespace):
    script = f"echo first; {WAIT('fill')}; {FILL_LOG}; {WAIT('go')}; echo after; sleep 600"
    namespace.apply(job("train", script))
    open_run(browser, server)
    browser.see("first", ".line")
    # A pane that does not follow catches up when the run starts, and would read the long lines in time.
    browser.see("Active", "main .badge")
    browser.click("Follow")
    release(namespace, "fill")
    wait_until(lambda: "gaps" in server.json("logs", run_id="train", limit=5), "the rotation", interval=1)
    release(namespace, "go")
    await_line(server, "after")
    browser.click("Follow")
    browser.see("after", ".line")
    first, mark, after = log_pane.rows(browser)
    assert (first, "the kubelet has rotated its log" in mark, after) == ("first", True, "after")
    open_run(browser, server)
    log_pane.load_all(browser)
    assert log_pane.rows(browser) == [mark, after]
    assert "No earlier lines" not in browser.texts(".logs")[0]


def test_following_passes_a_containers_restart(browser, server, namespace):
    script = f"""
    if [ -e /state/again ]; then {printing(4, 6)}; sleep 600; fi
    touch /state/again; {printing(1, 2)}; {WAIT("go")}; {printing(3, 3)}; sleep 1; exit 1
    """
    main = container(script, volumeMounts=[{"name": "state", "mountPath": "/state"}])
    template = {"containers": [main], "volumes": [{"name": "state", "emptyDir": {}}], "restartPolicy": "OnFailure"}
    namespace.apply(job("train", backoffLimit=6, template=template))
    open_run(browser, server)
    browser.see("line 2.", ".line")
    release(namespace, "go")
    browser.see("line 6.", ".line")
    assert log_pane.rows(browser) == numbered(1, 6)


class TestOtherStores:
    @pytest.fixture(scope="class")
    def browser(self, control_plane, tmp_path_factory):
        yield from browser_in(control_plane, tmp_path_factory)

    @pytest.fixture(params=["loki", "real loki", "cloud-logging"])
    def store(self, request, control_plane, control_plane_namespace, tmp_path):
        """The flags and environment that name it, and a function that adds lines of a pod."""
        labels = {"namespace": control_plane_namespace.name, "container": "main"}

        def entries(pod, texts, at):
            return [Entry(at + i, text, {**labels, "pod": pod}) for i, text in enumerate(texts)]

        if request.param == "real loki":
            with running_loki(control_plane, tmp_path):
                flags = ["--log-store", f"loki:{LOKI_URL}", "--loki-tenant", "pane"]
                yield flags, {}, lambda *lines: push(control_plane, "pane", entries(*lines))
        elif request.param == "loki":
            loki = FakeLoki()
            with control_plane.network(), serving(loki.handler()) as url:
                yield ["--log-store", f"loki:{url}"], {}, lambda *lines: loki.entries.extend(entries(*lines))
        else:
            google = FakeGoogle(tmp_path)

            def add(pod, texts, at):
                google.entries += [gke_entry(at + i, labels["namespace"], pod, text) for i, text in enumerate(texts)]

            with control_plane.network(), serving(google.handler()) as google.url:
                yield (
                    ["--log-store", "cloud-logging", "--cloud-logging-endpoint", google.url],
                    google.environment(),
                    add,
                )

    def test_a_store_is_followed_through_a_restart_and_late_lines(
        self, browser, runlens, control_plane_namespace, store
    ):
        space, (flags, env, add) = control_plane_namespace, store
        space.apply(job("train"))
        uid = space.get("job/train")["metadata"]["uid"]
        member = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "train-0-bbbbb"}}
        member["metadata"]["ownerReferences"] = [
            {"apiVersion": "batch/v1", "kind": "Job", "name": "train", "uid": uid, "controller": True}
        ]
        space.apply({**member, "spec": {"containers": [container()], "nodeName": "gpu-1"}})
        start = time.time_ns()
        add("train-0-bbbbb", numbered(1, 300), start)
        open_run(browser, runlens.inside(space.lab).serve("-n", space.name, *flags, env=env))
        browser.see("Following", ".logs")

        status = {"name": "main", "image": "busybox", "imageID": "", "ready": True, "restartCount": 1}
        status |= {"state": {"running": {}}, "lastState": {"terminated": {"exitCode": 1}}}
        patch = {"status": {"phase": "Running", "containerStatuses": [status]}}
        space.kubectl("patch", "pod/train-0-bbbbb", "--subresource=status", "--type=merge", "-p", json.dumps(patch))
        add("train-0-bbbbb", numbered(301, 310), time.time_ns())
        browser.see("line 310.", ".line")

        browser.click("Follow")
        add("train-0-ccccc", ["late"], start + 250)
        add("train-0-bbbbb", numbered(311, 700), time.time_ns())
        browser.click("Follow")
        browser.see("line 700.", ".line")
        log_pane.load_all(browser)
        rows = log_pane.rows(browser)
        assert (rows.count("late"), [row for row in rows if row != "late"]) == (1, numbered(1, 700))

    def test_nomad_is_followed_through_a_restart_and_a_pause(self, browser, runlens, nomad, tmp_path):
        wait = f"until [ -e {tmp_path}/{{}} ]; do sleep 0.1; done".format
        again = f"{printing(311, 320)}; {wait('b')}; {printing(321, 700)}; {wait('c')}; {printing(701, 701)}; sleep 600"
        script = (
            f"if [ -e {tmp_path}/a ]; then {again}; fi; {printing(1, 300)}; {wait('a')}; {printing(301, 310)}; exit 1"
        )
        work = batch("pane", script, Meta={"sweep": "pane"})
        work["TaskGroups"][0]["RestartPolicy"] = {"Attempts": 1, "Delay": SECOND, "Mode": "fail"}
        Nomad(nomad).submit(work)
        server = runlens.inside(nomad).serve()
        wait_until(lambda: "line 300." in server.get("logs", run_id="pane").text, "its first lines")
        open_run(browser, server, run="pane")
        browser.see("Following", ".logs")
        (tmp_path / "a").touch()
        browser.see("line 320.", ".line")
        browser.click("Follow")
        (tmp_path / "b").touch()
        await_line(server, "line 700.", "pane")
        browser.click("Follow")
        browser.see("line 700.", ".line")
        (tmp_path / "c").touch()
        browser.see("line 701.", ".line")
        log_pane.load_all(browser)
        assert log_pane.rows(browser) == log_pane.saved(browser, "pane") == numbered(1, 701)
        assert browser.texts(".logs [role=alert]") == []

        browser.click("", ".line:has(+ div:not(.line)) a")
        browser.open(browser.driver.current_url)
        browser.see("line 701.", ".line[aria-current]")
        Nomad(nomad)("job", "stop", "-purge", "-detach", "pane")
