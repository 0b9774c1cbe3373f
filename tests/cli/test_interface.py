"""Users script against these names, so none may go or change."""

import warnings

import pytest

from harness.interface import PARTS, lacking, pinned


@pytest.mark.parametrize("part", PARTS)
def test_no_pinned_name_is_gone(interface, part):
    found, pins = set(PARTS[part](interface)), pinned(part)
    assert pins
    assert sorted(lacking(found, pins)) == [], f"these lines of tests/data/interface/{part}.txt no longer hold"
    if new := lacking(pins, found):
        warnings.warn(f"{len(new)} new names, such as {min(new)!r}, are not pinned: run `make pins`", stacklevel=1)


def test_a_rename_or_another_type_is_a_break_and_an_addition_is_not():
    pins = {"why.cause: string", "why.culprit", "runs --kind: value"}
    assert lacking({*pins - {"why.culprit"}, "why.culprit: object", "why.more: number"}, pins) == set()
    assert lacking({"why.cause: number", "why.culprits", "runs --kinds: value"}, pins) == pins
