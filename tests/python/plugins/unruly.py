"""An allreduce of one rank, which needs no package. The option `fault` makes it misbehave in calls above 8 bytes."""

import ctypes
import os
import sys
import time

import collrun

FAULTS = [
    "none",
    "raises",
    "exits",
    "exits_at_once",
    "hangs",
    "crashes",
    "raises_in_init",
    "raises_in_supports",
    "compiles",
    "prints",
]


@collrun.algorithm("allreduce", device="cpu", types="float", options={"fault": collrun.Option("none", FAULTS)})
class Copy:
    @staticmethod
    def supports(query):
        if query.options["fault"] == "raises_in_supports":
            return 1 / 0
        return query.ranks == 1 and "the only path"

    def __init__(self, setup):
        self.fault = setup.options["fault"]
        if self.fault == "raises_in_init":
            setup.allocate_scratch(-1)

    def launch(self, call):
        if call.count > 2:
            self.misbehave()
        ctypes.memmove(call.receive.address, call.send.address, call.send.nbytes)

    def misbehave(self):
        fault, self.fault = self.fault, "none"
        if fault == "raises":
            raise ValueError("the \x1b[31mtile is\nodd")
        if fault == "exits":
            sys.exit(0)
        if fault == "exits_at_once":
            os._exit(0)
        while fault == "hangs":
            pass
        if fault == "crashes":
            ctypes.string_at(8)
        if fault == "prints":
            print("said the plugin")
        if fault == "compiles":
            with collrun.compiling():
                time.sleep(3)
            exec(compile("time.sleep(3)", "/somewhere/triton/compiler/compiler.py", "exec"))
