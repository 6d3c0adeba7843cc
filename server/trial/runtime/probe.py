"""Prints what regreen must know of an interpreter, and compiles the runtime for it."""

from __future__ import annotations

import json
import os
import site
import sys
from importlib.util import cache_from_source, find_spec


def editable_folders() -> list[str]:
    """Where the import hooks of editable installs point."""
    folders: list[str] = []
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            folders.extend(str(path) for path in getattr(module, "MAPPING", {}).values())
    return folders


def compile_runtime(folder: str) -> None:
    """The runtime is read-only in the sandbox, so its bytecode has to be written from here."""
    for name in os.listdir(folder):
        path = os.path.join(folder, name)
        if name.endswith(".py") and not os.path.exists(cache_from_source(path)):
            import py_compile

            py_compile.compile(path)


def main() -> None:
    if sys.version_info[:2] >= (3, 9):  # noqa: UP036 - this file is how an older one is found out
        compile_runtime(os.path.join(os.path.dirname(__file__), "_regreen"))
    facts = {
        "executable": sys.executable,
        "version": list(sys.version_info[:3]),
        "has_pytest": find_spec("pytest") is not None,
        "user_base": site.getuserbase(),
        "paths": [sys.prefix, sys.base_prefix, *sys.path[1:], *editable_folders()],
    }
    print("\n" + json.dumps(facts))


if __name__ == "__main__":
    main()
