"""The package's exceptions."""

from __future__ import annotations

import unittest
from typing import Any


class Error(RuntimeError):
    """A plugin or the device has failed. A communicator that raised it cannot be used again."""


class PeerError(Error):
    """Another rank has died, failed, left, made another call or not come in time. The message names it."""


class Declined(Exception):
    """For an algorithm to raise in `supports` or `__init__`, or a collective in `describe`, with the reason."""


class Wrong(Exception):
    """For a collective to raise in `verify`, with what is wrong."""


class Aborted(Exception):
    """A wait has ended because collrun gave up on the call."""


class CommandFailed(Error):
    """The collrun program ended with `status`. `records` are those that it saved before."""

    def __init__(self, text: str, status: int, records: list[dict[str, Any]]) -> None:
        super().__init__(text)
        self.status = status
        self.records = records


class CheckFailed(CommandFailed, AssertionError):
    """A trial has failed. The text is the whole report."""


class NothingTested(unittest.SkipTest):
    """No trial could run, as for a CUDA algorithm without a GPU. pytest and unittest show a skipped test."""
