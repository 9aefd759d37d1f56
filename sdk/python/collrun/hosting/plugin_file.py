"""Importing a plugin's file as `python FILE` or `python -m PACKAGE.MODULE` would find its neighbours."""

from __future__ import annotations

import importlib
import importlib.util
import os
import re
import sys
import threading
from pathlib import Path
from types import ModuleType

_importing = threading.Lock()


def is_importing() -> bool:
    return _importing.locked()


def plugin_name_of(file: str | os.PathLike[str]) -> str:
    """As the runner names it."""
    path = Path(file)
    if path.suffix != ".py":
        return (
            path.name.removesuffix(".so").removeprefix("lib")
            if path.suffix == ".so" or len(path.parts) > 1
            else path.name
        )
    name = path.absolute().parent.resolve().name if path.stem == "plugin" else path.stem
    return re.sub(r"[^A-Za-z0-9_]+", "_", name)[:100] or "plugin"


def import_plugin(file: Path) -> ModuleType:
    if not file.is_file():
        raise FileNotFoundError("it is not a file")
    root, parts = file.parent, [file.stem]
    while (root / "__init__.py").exists() and root.name.isidentifier():
        root, parts = root.parent, [root.name, *parts]
    sys.path.insert(0, str(root))
    with _importing:
        if len(parts) > 1 and file.stem.isidentifier():
            return importlib.import_module(".".join(parts).removesuffix(".__init__"))
        # Several files may be called plugin.py, and one may be called like a module that it imports.
        name = f"collrun_plugin_{len(sys.modules)}"
        specification = importlib.util.spec_from_file_location(name, file)
        assert specification is not None and specification.loader is not None
        module = sys.modules[name] = importlib.util.module_from_spec(specification)
        specification.loader.exec_module(module)
        return module
