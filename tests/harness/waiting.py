"""Waiting for a condition instead of for a time."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def wait_until(condition: Callable[[], T | None], what: str = "", timeout: float = 120, interval: float = 0.2) -> T:
    """Returns the first true value of `condition`.

    A failed assert or a refused connection inside it means "not yet", and the last one is shown on a timeout.
    """
    deadline = time.monotonic() + timeout
    pause = min(0.01, interval)
    while True:
        cause: Exception | None = None
        try:
            if value := condition():
                return value
        except (AssertionError, ConnectionError) as error:
            cause = error
        if time.monotonic() > deadline:
            detail = f": {cause}" if cause else ""
            raise TimeoutError(f"waited {timeout:g}s for {what or 'a condition'}{detail}") from cause
        time.sleep(pause)
        pause = min(pause * 2, interval)
