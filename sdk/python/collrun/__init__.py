"""Check collective kernels, race them, and call the winner from an application.

The manuals are share/doc/collrun/sdk/docs/python.md and communicator.md, under `collrun.prefix()`.
"""

from collrun.application.communicator import Communicator
from collrun.buffers import Buffer
from collrun.calls import Call, Evidence, Input, Query, Shape, Team
from collrun.commands import check, run
from collrun.compilations import compiling
from collrun.declarations import Block, Extent, Option, algorithm, collective
from collrun.errors import CheckFailed, CommandFailed, Declined, Error, NothingTested, PeerError, Wrong
from collrun.installation import prefix
from collrun.results import load_results
from collrun.services import Host, Setup
from collrun.signals import Signals

__all__ = [
    "Block",
    "Buffer",
    "Call",
    "CheckFailed",
    "CommandFailed",
    "Communicator",
    "Declined",
    "Error",
    "Evidence",
    "Extent",
    "Host",
    "Input",
    "NothingTested",
    "Option",
    "PeerError",
    "Query",
    "Setup",
    "Shape",
    "Signals",
    "Team",
    "Wrong",
    "algorithm",
    "check",
    "collective",
    "compiling",
    "load_results",
    "prefix",
    "run",
]
