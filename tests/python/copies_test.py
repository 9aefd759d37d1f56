"""What the package repeats of the C++ side: the ABI, and the programs' names."""

import ctypes
import re

from user import BUILD, HERE, UserTest

import collrun
from collrun import abi, elements
from collrun.application.library import REQUEST


class PythonCopies(UserTest):
    def test_every_struct_and_constant_is_as_in_the_headers(self):
        facts = {"sizeof(collrun_request)": REQUEST.size, "offsetof(collrun_request, stream)": REQUEST.size - 64}
        for name, value in vars(abi).items():
            if isinstance(value, type) and hasattr(value, "_fields_"):
                struct = "collrun" + re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), name)
                facts[f"sizeof({struct})"] = ctypes.sizeof(value)
                for field, _ in value._fields_:
                    facts[f"offsetof({struct}, {field})"] = getattr(value, field).offset
                    facts[f"sizeof((({struct}*)0)->{field})"] = getattr(value, field).size
            elif name.isupper() and isinstance(value, int):
                facts[f"COLLRUN_{name}"] = value
        for prefix, names in (
            ("NEEDS", abi.NEEDS),
            ("PROMISES", abi.PROMISES),
            ("TRAIT", abi.TRAITS),
            ("EXTENT", abi.EXTENT_FLAGS),
        ):
            facts |= {f"COLLRUN_{prefix}_{name.upper()}": 1 << place for place, name in enumerate(names)}
        codes = {"MEMORY": abi.MEMORIES, "DATA": abi.DATA_KINDS, "OP": dict(enumerate(elements.OPS))}
        codes["TYPE"] = {code: row.name for code, row in elements.TYPES.items()}
        for prefix, names in codes.items():
            facts |= {f"COLLRUN_{prefix}_{name.upper()}": code for code, name in names.items()}
        self.assertGreater(len(facts), 400)
        lines = [f'_Static_assert({expression} == {value}, "");' for expression, value in facts.items()]
        source = self.write(
            "facts.c", "\n".join(["#include <collrun/communicator.h>", "#include <collrun/extensions/ptx.h>", *lines])
        )
        headers = collrun.prefix() / "include"
        self.execute(
            "cc", "-fsyntax-only", "-I", headers if headers.exists() else HERE.parents[1] / "sdk/include", source
        )

    def test_the_wheel_has_a_command_for_each_program(self):
        commands = re.findall(
            r'^(\w+) = "collrun.installation:start_program"', (HERE.parents[1] / "pyproject.toml").read_text(), re.M
        )
        self.assertEqual(set(commands), {path.name for path in (BUILD / "bin").iterdir()})
