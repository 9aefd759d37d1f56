"""One rank's instance of an algorithm's class."""

from __future__ import annotations

import contextlib
import copy
import threading
from typing import Any

from collrun.declarations import AlgorithmDeclaration
from collrun.hosting.call_reader import CallReader
from collrun.hosting.devices import CpuDevice
from collrun.services import Setup

# Compilers are not made for several threads, and the first rank's work serves the others.
_compiling = threading.Lock()


class Instance:
    def __init__(
        self, cls: Any, declaration: AlgorithmDeclaration, setup: Setup, device: CpuDevice, reader: CallReader
    ) -> None:
        self.host = setup._host
        self._declaration = declaration
        self._device = device
        self._reader = reader
        self._shares_process = setup.team.process_size > 1
        device.make_current()
        try:
            self._algorithm = cls(setup) if cls.__init__ is not object.__init__ else cls()
        except BaseException:
            device.close()
            raise
        device.finish_work()

    def prepare(self, pointer: Any) -> None:
        self._device.make_current()
        call = self._reader.read(pointer[0])
        for buffer in call.send, call.receive, *call.operands.values():
            if buffer.peer_addresses:
                self._device.store_table(buffer.peer_addresses)
        if hasattr(self._algorithm, "prepare"):
            self._algorithm.prepare(call)
        if (
            self._declaration.device == "cuda"
            and self._shares_process
            and "blocks_in_launch" not in self._declaration.traits
        ):
            self._load_kernels_of(call)

    def _load_kernels_of(self, call: object) -> None:
        """Launches into a graph that is thrown away, to compile, load and allocate while no kernel waits.

        Later, any of those could wait for another thread's kernel, which waits for this rank.
        """
        # Only an algorithm that can be captured keeps no count of its calls on the host.
        is_stateless = "graph_capture" in self._declaration.promises
        # If the launch is at fault, the real one will say so.
        with _compiling, self._device.discarded_capture(), contextlib.suppress(Exception):
            (self._algorithm if is_stateless else copy.copy(self._algorithm)).launch(call)

    def launch(self, pointer: Any) -> None:
        self._device.make_current()
        self._algorithm.launch(self._reader.read(pointer[0]))

    def call_method(self, name: str) -> None:
        self._device.make_current()
        getattr(self._algorithm, name)()

    def destroy(self) -> None:
        if hasattr(self._algorithm, "destroy"):
            self.call_method("destroy")
        del self._algorithm
        self._device.close()
