"""The event stream of `runlens serve`, as runs come and go on a real API server."""

import json
import time

from harness import job


def await_event(stream, wanted, **fields):
    name, deadline = None, time.monotonic() + 120
    for line in stream:
        assert time.monotonic() < deadline, f"no {wanted} {fields}"
        field, _, value = line.decode().rstrip("\n").partition(": ")
        name = value if field == "event" else name
        if field == "data" and name == wanted and fields.items() <= json.loads(value).items():
            return json.loads(value)
    raise AssertionError(f"the stream ended before {wanted} {fields}")


def test_every_open_stream_hears_of_a_run_and_of_its_end(runlens, control_plane, control_plane_namespace):
    space = control_plane_namespace
    server = runlens.inside(control_plane).serve()
    with server.stream("changes", namespace=space) as first, server.stream("changes", namespace=space) as second:
        for stream in (first, second):
            assert await_event(stream, "summary")["runs"]["total"] == 0
        space.apply(job("train", suspend=True))
        for stream in (first, second):
            assert await_event(stream, "run", run_id=f"{space}/job/train")["lifecycle"] == "waiting"
        space.kubectl("delete", "job", "train")
        for stream in (first, second):
            await_event(stream, "removed", run_id=f"{space}/job/train")
            assert await_event(stream, "summary")["runs"]["total"] == 0
