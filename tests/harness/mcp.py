"""Speaks MCP to runlens directly, for tests of what the reference client would not send or does not show."""

import itertools
import json
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from harness.builders import Json
from harness.paths import BINARY
from harness.program import Runlens, Server
from harness.web import Reply

DEFAULT_BYTES = 8000
_ids = itertools.count(1)


def rpc(method: str, **params: Any) -> Json:
    return {"jsonrpc": "2.0", "id": next(_ids), "method": method, "params": params}


class Agent(ABC):
    @abstractmethod
    def exchange(self, message: Json) -> Any: ...

    def attempt(self, tool: str, /, **arguments: Any) -> tuple[bool, Any]:
        """Whether the call failed, and its answer, which must be within its size."""
        result = self.exchange(rpc("tools/call", name=tool, arguments=arguments))["result"]
        text = result["content"][0]["text"]
        assert len(text.encode()) <= max(arguments.get("max_bytes", DEFAULT_BYTES), 2000)
        return result["isError"], json.loads(text)

    def call(self, tool: str, /, **arguments: Any) -> Any:
        failed, answer = self.attempt(tool, **arguments)
        assert not failed, answer
        return answer

    def refusal(self, tool: str, /, **arguments: Any) -> Any:
        failed, answer = self.attempt(tool, **arguments)
        assert failed, answer
        return answer

    def pages(self, tool: str, /, **arguments: Any) -> list[Json]:
        pages = [self.call(tool, **arguments)]
        while cursor := pages[-1]["next_cursor"]:
            assert "next_cursor as cursor" in "".join(pages[-1]["left_out"])
            pages.append(self.call(tool, **arguments | {"cursor": cursor}))
        return pages

    def rows(self, tool: str, key: str, /, **arguments: Any) -> list[Any]:
        return [row for page in self.pages(tool, **arguments) for row in page.get(key, [])]


@dataclass
class StdioAgent(Agent):
    requests: IO[str]
    answers: IO[str]

    def send(self, message: Json) -> None:
        print(json.dumps(message), file=self.requests, flush=True)

    def exchange(self, message: Json) -> Any:
        self.send(message)
        answer = json.loads(self.answers.readline())
        assert answer["id"] == message["id"], answer
        return answer


@dataclass
class HttpAgent(Agent):
    server: Server
    headers: Mapping[str, str] | None = None

    def post(self, message: Any, **headers: str) -> Reply:
        body = message if isinstance(message, bytes) else json.dumps(message).encode()
        added = {name.replace("_", "-"): value for name, value in headers.items()}
        return self.server.request(
            "POST", "/mcp", body, {"Content-Type": "application/json", **(self.headers or {}), **added}
        )

    def exchange(self, message: Json) -> Any:
        reply = self.post(message)
        assert reply.status == 200, reply.text
        return reply.json()


@contextmanager
def stdio_agent(runlens: Runlens, *args: str | Path) -> Iterator[StdioAgent]:
    """Runs `runlens mcp`, which must exit 0 once its input ends."""
    with runlens.lab.network() if runlens.lab else nullcontext():
        child = subprocess.Popen(
            [BINARY, "mcp", *args], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=runlens.environment(), text=True
        )
    assert child.stdin and child.stdout
    try:
        yield StdioAgent(child.stdin, child.stdout)
        assert child.communicate(timeout=60)[0] == ""
        assert child.returncode == 0
    finally:
        child.kill()
