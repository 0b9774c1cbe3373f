"""Cloud Logging's query language. NOT binds tightest, then OR, then AND. What it does not know, it refuses."""

import calendar
import json
import operator
import re
import time
from collections.abc import Callable
from typing import Any

Test = Callable[[Any], bool]
STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\t]|\\u[0-9a-fA-F]{4})*"'
TOKEN = re.compile(rf"\s*(?:--.*|(=~|!~|!=|<=|>=|[()=<>:*]|{STRING}|\w+(?:\.(?:\w+|{STRING}))*))")
FIELDS = {"resource", "labels", "timestamp", "severity", "insertId", "logName", "textPayload", "jsonPayload"}
ORDERINGS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class FilterError(Exception):
    pass


def nanoseconds(text: str) -> int:
    parts = re.fullmatch(r"(.{19})(?:\.(\d{1,9}))?(?:Z|\+00:00)", text)
    if not parts:
        raise FilterError(f"Unparseable filter: {text} is not a timestamp")
    return calendar.timegm(time.strptime(parts[1], "%Y-%m-%dT%H:%M:%S")) * 10**9 + int((parts[2] or "").ljust(9, "0"))


def parse(text: str) -> Test:
    """A test of an entry, whose `timestamp` is in nanoseconds."""
    if len(text) > 20_000:
        raise FilterError("Filter is too long")
    tokens, at = [], 0
    while text[at:].strip():
        if not (token := TOKEN.match(text, at)):
            raise FilterError(f"Unparseable filter: syntax error at {at}")
        tokens += [token[1]] if token[1] else []
        at = token.end()
    test = _conjunction(tokens)
    if tokens:
        raise FilterError("Unparseable filter: unmatched bracket")
    return test


def _take(tokens: list[str], word: str) -> bool:
    return bool(tokens) and tokens[0] == word and bool(tokens.pop(0))


def _conjunction(tokens: list[str]) -> Test:
    terms: list[list[Test]] = []
    while tokens and tokens[0] != ")":
        if terms:
            _take(tokens, "AND")
        terms.append([_term(tokens)])
        while _take(tokens, "OR"):
            terms[-1].append(_term(tokens))
    return lambda entry: all(any(test(entry) for test in either) for either in terms)


def _term(tokens: list[str]) -> Test:
    if _take(tokens, "NOT"):
        negated = _term(tokens)
        return lambda entry: not negated(entry)
    if _take(tokens, "("):
        inner = _conjunction(tokens)
        if not _take(tokens, ")"):
            raise FilterError("Unparseable filter: missing bracket")
        return inner
    if len(tokens) < 3:
        raise FilterError("Unparseable filter: expected a comparison")
    path = [part.strip('"') for part in re.findall(rf"\w+|{STRING}", tokens.pop(0))]
    if not path or path[0] not in FIELDS:
        raise FilterError(f"Field not found: {'.'.join(path)}")
    compare = _comparison(path[0], tokens.pop(0), tokens.pop(0))

    def test(value: Any) -> bool:
        for name in path:
            value = value.get(name) if isinstance(value, dict) else None
        return value is not None and compare(value)

    return test


def _comparison(field: str, op: str, literal: str) -> Test:
    if (op, literal) == (":", "*"):
        return lambda _: True
    if not literal.startswith('"') or op not in (*ORDERINGS, ":", "=~", "!~"):
        raise FilterError(f"Unparseable filter: syntax error at {op}{literal}")
    wanted = json.loads(literal)
    if field == "timestamp":
        moment = nanoseconds(wanted)
        return lambda value: bool(ORDERINGS[op](value, moment))
    if "~" in op:
        pattern = re.compile(wanted)
        return lambda value: bool(pattern.search(value)) == (op == "=~")
    if op == ":":
        return lambda value: wanted.lower() in str(value).lower()
    return lambda value: bool(ORDERINGS[op](str(value).lower(), wanted.lower()))
