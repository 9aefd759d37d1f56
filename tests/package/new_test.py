"""What `collrun new` does with odd folders, and when it cannot write."""

import os
import shutil
from pathlib import Path

from installed import BUILD, UserTest


class New(UserTest):
    def new(self, folder: str, status: int = 0) -> str:
        return self.execute(self.collrun, "new", "--language", "c", folder, status=status)

    def contents(self) -> list[Path]:
        return sorted(path.relative_to(self.folder) for path in self.folder.rglob("*"))

    def test_a_project_finds_the_sdk_of_a_build_tree(self) -> None:
        self.new("all")  # CMake keeps this name for itself.
        self.assert_validates(self.build("all") / "liball_plugin.so")

    def test_the_prefix_stays_text_in_the_project(self) -> None:
        self.collrun = self.install().rename(self.folder / "it's @NAME@ (1), & é") / "bin/collrun"
        self.new("mine")
        self.assert_validates(self.build("mine") / "libmine.so")

    def test_odd_folders_give_valid_names(self) -> None:
        names = {
            "a/b/ring-v2.1/": "ring_v2_1",
            "2 fast": "2_fast",
            "./-x": "x",
            'q"; $(rm) <b>\n': "q_rm_b",
            "größe": "gr_e",
            "a/b/c/.": "c",
            "test": "test_plugin",
        }
        for folder, name in names.items():
            self.assertIn(f"build/lib{name}.so", self.new(folder))
            self.assertIn(f"collrun_add_plugin({name} ", (self.folder / folder / "CMakeLists.txt").read_text())
            for file in (self.folder / folder).iterdir():
                self.assertNotRegex(file.read_text(), "@[A-Z]+@")

    def test_bad_usage_writes_nothing(self) -> None:
        for folder in "日本語", "+-+", "/", "x" * 101:
            self.assertIn("cannot name a plugin", self.new(folder, status=6))
        for words in [], [""], ["one", "two"]:
            self.assertIn("give one folder", self.execute(self.collrun, "new", *words, status=6))
        self.assertIn("cuda, c++, c", self.execute(self.collrun, "new", "one", "--language", "rust", status=6))
        self.assertEqual(self.contents(), [])

    def test_no_file_is_overwritten_and_none_is_left_beside_it(self) -> None:
        self.write("taken/plugin.c", "mine")
        self.write("file", "mine")
        (self.folder / "linked").mkdir()
        (self.folder / "linked/plugin.c").symlink_to("../elsewhere")
        before = self.contents()
        for folder in "taken", "linked":
            self.assertIn(f"{folder}/plugin.c: it exists", self.new(folder, status=6))
        for folder in "file", "file/below":
            self.assertIn("file: Not a directory", self.new(folder, status=6))
        self.assertEqual(self.contents(), before)
        self.assertEqual((self.folder / "taken/plugin.c").read_text(), "mine")

    def test_a_folder_may_hold_other_files(self) -> None:
        self.write("repository/notes.txt", "mine")
        self.new("repository")
        names = {"CMakeLists.txt", "README.md", "notes.txt", "plugin.c"}
        self.assertEqual(set(os.listdir(self.folder / "repository")), names)

    def test_a_write_that_fails_leaves_nothing(self) -> None:
        limited = 'ulimit -f 6 && exec "$0" new deep/down --language c'  # 3 KiB: only the last file is larger.
        self.assertIn("plugin.c: File too large", self.execute("sh", "-c", limited, self.collrun, status=6))
        self.assertEqual(self.contents(), [])

    def test_the_default_is_cuda_where_nvcc_is_found(self) -> None:
        self.write("tools/nvcc", "")
        (self.folder / "tools/nvcc").chmod(0o755)
        found = {"PATH": str(self.folder / "tools"), "CUDACXX": ""}
        self.assertIn("the cuda plugin", self.execute(self.collrun, "new", "one", variables=found))
        missing = {"CUDACXX": str(self.folder / "missing/nvcc")}
        self.assertIn("the c++ plugin", self.execute(self.collrun, "new", "two", variables=missing))

    def test_a_program_away_from_its_tree_says_so(self) -> None:
        (self.folder / "bin").mkdir()
        self.collrun = Path(shutil.copy(BUILD / "bin/collrun", self.folder / "bin"))
        self.assertIn("install it again", self.new("mine", status=1))
        self.assertFalse((self.folder / "mine").exists())
