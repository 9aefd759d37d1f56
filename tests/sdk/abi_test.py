"""Today's headers against the frozen ones: every constant, type and signature stays, and structs only grow at the end.

abi_layout.c asserts the offsets and the sizes.
"""

import hashlib
import re
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
TODAY = HERE.parents[1] / "sdk/include"
DIGESTS = {
    "abi_1_0": "d2695a1970cc1f9f8f837b66f26c58f8f5a24b2c82d1216f29fe40e02e3204ea",
    "abi_1_1": "3dd52be49d312beb0447f679110174439d7adb78dd21c21c3f139d4754b14563",
}


def headers_in(folder: Path) -> str:
    return "".join(path.read_text() for path in sorted(folder.rglob("*.h")))


def declarations_of(headers: str) -> tuple[set[str], dict[str, list[str]]]:
    """The macros, typedefs and functions; and each struct's members. Comments and layout do not count."""

    def tokens(text: str) -> str:
        return " ".join(re.findall(r'"[^"]*"|\w+|\S', text))

    code = re.sub(r"/\*.*?\*/|\\\n|#ifdef __cplusplus.*?#endif", " ", headers, flags=re.DOTALL)
    macros = re.findall(r"^#define (?!COLLRUN_ABI_MINOR\b).*", code, re.MULTILINE)
    struct = re.compile(r"struct (\w+) \{(.*?)\}", re.DOTALL)
    members = {name: [tokens(member) for member in body.split(";")[:-1]] for name, body in struct.findall(code)}
    others = struct.sub(r"struct \1", re.sub(r"^#.*", "", code, flags=re.MULTILINE)).split(";")[:-1]
    return {tokens(text) for text in macros + others}, members


def breaks_between(old_headers: str, new_headers: str) -> list[str]:
    old, old_structs = declarations_of(old_headers)
    new, new_structs = declarations_of(new_headers)
    breaks = sorted(old - new)
    for name, members in old_structs.items():
        now = new_structs.get(name, [])
        may_grow = "uint64_t struct_size" in members
        if (now[: len(members)] if may_grow else now) != members:
            breaks.append(f"struct {name}")
    return breaks


class Abi(unittest.TestCase):
    def breaks_after(self, old: str, new: str) -> list[str]:
        frozen = headers_in(HERE / "abi_1_0")
        self.assertEqual(frozen.count(old), 1)
        return breaks_between(frozen, frozen.replace(old, new))

    def test_keeps_all_of_every_frozen_version(self) -> None:
        for version in DIGESTS:
            self.assertEqual(breaks_between(headers_in(HERE / version), headers_in(TODAY)), [], version)

    def test_the_frozen_headers_are_as_released(self) -> None:
        for version, digest in DIGESTS.items():
            self.assertEqual(hashlib.sha256(headers_in(HERE / version).encode()).hexdigest(), digest, version)

    def test_the_guard_refuses_every_kind_of_break(self) -> None:
        for old, new in [
            ("  int32_t rank;\n  int32_t size;", "  int32_t size;\n  int32_t rank;"),
            ("  int32_t root;", "  uint32_t root;"),
            ("  uint64_t max_pair_count;", "  uint64_t more;\n  uint64_t max_pair_count;"),
            ("} collrun_value;", "  uint64_t more;\n} collrun_value;"),
            ("uint32_t level, const char* text", "const char* text, uint32_t level"),
            ("typedef int32_t collrun_status", "typedef uint32_t collrun_status"),
            ("COLLRUN_OP_MAX 3", "COLLRUN_OP_MAX 11"),
            ("COLLRUN_ABI_MAJOR 1", "COLLRUN_ABI_MAJOR 2"),
            ('"nccl/1"', '"nccl/2"'),
            ("collrun_get_plugin(void)", "collrun_get_plugin(int)"),
        ]:
            self.assertEqual(len(self.breaks_after(old, new)), 1, new)

    def test_the_guard_allows_growth(self) -> None:
        for old, new in [
            ("} collrun_shape;", "  uint64_t more; /* New. */\n} collrun_shape;"),
            ("#define COLLRUN_OP_NONE", "#define COLLRUN_OP_MORE 11\n#define COLLRUN_OP_NONE"),
            ("COLLRUN_ABI_MINOR 0", "COLLRUN_ABI_MINOR 1"),
        ]:
            self.assertEqual(self.breaks_after(old, new), [], new)
