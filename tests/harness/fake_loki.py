"""Loki's `query_range`, for the part of LogQL that selects lines. tests/data/loki holds it to a real Loki's replies."""

import json
import random
import re
import urllib.parse
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from typing import Any

STRING = r'"(?:[^"\\\n]|\\["\\nt]|\\u[0-9a-f]{4})*"'
MATCHER = rf"\s*([a-zA-Z_]\w*)\s*(=~|!~|!=|=)\s*({STRING})\s*"
MAX_RANGE = 721 * 3600 * 10**9
# A reply that does not fit a message: as gRPC's receiver and sender say it, and as a querier does.
TOO_LARGE = [
    (500, "rpc error: code = ResourceExhausted desc = grpc: received message larger than max ({} vs. {})"),
    (500, "rpc error: code = ResourceExhausted desc = trying to send message larger than max ({} vs. {})"),
    (413, "response larger than the max message size ({} vs {})"),
    (413, "response larger than the max ({} vs {})"),
]
TOO_MANY_BYTES = (
    "the query would read too many bytes (query: {} B, limit: {} B); "
    "consider adding more specific stream selectors or reduce the time range of the query"
)


@dataclass(frozen=True)
class Entry:
    time: int  # nanoseconds
    line: str
    labels: Mapping[str, str]
    metadata: Mapping[str, str] = field(default_factory=dict)


class RefusedError(Exception):
    def __init__(self, status: int, text: str) -> None:
        self.status, self.text = status, text


def _test(operator: str, literal: str) -> Callable[[str], bool]:
    wanted = json.loads(literal)
    if "~" in operator:
        pattern = re.compile(wanted)
        return lambda value: bool(pattern.fullmatch(value)) == (operator == "=~")
    return lambda value: bool(value == wanted) == (operator == "=")


def parse(query: str, streams_only: bool = False) -> Callable[[Entry], bool]:
    head = re.match(rf"\{{((?:{MATCHER},)*{MATCHER})\}}", query)
    if not head:
        raise RefusedError(400, "parse error: syntax error")
    on_labels = [(name, _test(op, text)) for name, op, text in re.findall(MATCHER, head[1])]
    if all(test("") for _, test in on_labels):
        raise RefusedError(400, "parse error : queries require at least one regexp or equality matcher")
    on_fields, on_line, rest = [], [], "" if streams_only else query[head.end() :]
    while rest.strip():
        if stage := re.match(rf"\s*\|([=~])\s*({STRING})", rest):
            text = json.loads(stage[2])
            on_line.append(re.compile(text if stage[1] == "~" else re.escape(text)))
        elif stage := re.match(rf"\s*\|{MATCHER}", rest):
            on_fields.append((stage[1], _test(stage[2], stage[3])))
        else:
            raise RefusedError(400, "parse error: syntax error")
        rest = rest[stage.end() :]
    return lambda entry: (
        all(test(entry.labels.get(name, "")) for name, test in on_labels)
        and all(test({**entry.metadata, **entry.labels}.get(name, "")) for name, test in on_fields)
        and all(pattern.search(entry.line) for pattern in on_line)
    )


def _nanoseconds(text: str) -> int:
    return int(text) * (10**9 if len(text) <= 10 else 1)


@dataclass
class FakeLoki:
    entries: list[Entry] = field(default_factory=list)
    tenant: str | None = None
    authorization: str | None = None
    max_entries: int = 5000
    max_query_bytes: int = 131072  # 5120 before Loki 3.0.
    max_bytes_read: int = 0  # max_query_bytes_read, which is off by default.
    max_message_bytes: int = 4 << 20  # Of gRPC.
    too_large: tuple[int, str] = TOO_LARGE[0]
    shuffle: random.Random | None = None  # Loki promises no order among lines of one timestamp.
    failures: list[int] = field(default_factory=list)  # Statuses for the next requests.
    queries: list[str] = field(default_factory=list)

    def query_range(self, form: Mapping[str, str], categorize: bool) -> Any:
        self.queries.append(form["query"])
        if (size := len(form["query"].encode())) >= self.max_query_bytes:
            raise RefusedError(400, f"parse error : input size too long ({size} > {self.max_query_bytes})")
        matches = parse(form["query"])
        start, end, limit = _nanoseconds(form["start"]), _nanoseconds(form["end"]), int(form.get("limit", 100))
        if limit <= 0 or end < start:
            raise RefusedError(400, "limit must be a positive value, and end must not be before start")
        if limit > self.max_entries:
            detail = f"limit > max_entries_limit_per_query ({limit} > {self.max_entries})"
            raise RefusedError(400, f"max entries limit per query exceeded, {detail}")
        if end - start > MAX_RANGE:
            raise RefusedError(400, "the query time range exceeds the limit")
        in_range = [entry for entry in self.entries if start <= entry.time < end]
        if self.max_bytes_read:
            # Loki asks its index, which knows neither the limit on lines nor the filters.
            size = sum(len(entry.line) for entry in filter(parse(form["query"], streams_only=True), in_range))
            if size > self.max_bytes_read:
                raise RefusedError(400, TOO_MANY_BYTES.format(size, self.max_bytes_read))
        found = [entry for entry in in_range if matches(entry)]
        if self.shuffle:
            self.shuffle.shuffle(found)
        found.sort(key=lambda entry: entry.time)
        found = (found if form.get("direction") == "forward" else found[::-1])[:limit]
        if (size := sum(len(entry.line) + 16 for entry in found)) > self.max_message_bytes:
            raise RefusedError(self.too_large[0], self.too_large[1].format(size, self.max_message_bytes))
        streams: dict[str, Any] = {}
        for entry in found:
            labels = dict(entry.labels) if categorize else {**entry.labels, **entry.metadata}
            stream = streams.setdefault(json.dumps(labels, sort_keys=True), {"stream": labels, "values": []})
            extra = [{"structuredMetadata": entry.metadata} if entry.metadata else {}] if categorize else []
            stream["values"].append([str(entry.time), entry.line, *extra])
        return {"status": "success", "data": {"resultType": "streams", "result": list(streams.values())}}

    def answer(self, path: str, form: Mapping[str, str], headers: Any) -> tuple[int, str]:
        if self.failures:
            return self.failures.pop(0), "too many outstanding requests"
        if path != "/loki/api/v1/query_range":
            return 404, "404 page not found"
        if self.authorization and headers.get("Authorization") != self.authorization:
            return 401, "Unauthorized"
        if self.tenant and not headers.get("X-Scope-OrgID"):
            return 401, "no org id"
        store = self if self.tenant in (None, headers.get("X-Scope-OrgID")) else FakeLoki()
        try:
            categorize = headers.get("X-Loki-Response-Encoding-Flags") == "categorize-labels"
            return 200, json.dumps(store.query_range(form, categorize))
        except RefusedError as refusal:
            return refusal.status, refusal.text

    def handler(self) -> type[BaseHTTPRequestHandler]:
        loki = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                path, _, query = self.path.partition("?")
                query += self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                status, text = loki.answer(path, dict(urllib.parse.parse_qsl(query)), self.headers)
                self.send_response(status)
                self.end_headers()
                self.wfile.write(text.encode())

            do_POST = do_GET

            def log_message(self, *_: Any) -> None:
                pass

        return Handler
