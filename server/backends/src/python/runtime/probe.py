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
    files = [os.path.join(place, name) for place, _, names in os.walk(folder) for name in names if name.endswith(".py")]
    files = sorted((path for path in files if not os.path.exists(cache_from_source(path))), key=os.path.getsize)
    if not files:
        return
    import py_compile

    # A first run waits for this, so two processes share it.
    helper = os.fork()
    try:
        for path in files[helper == 0 :: 2]:
            py_compile.compile(path)
    finally:
        os._exit(0) if helper == 0 else os.waitpid(helper, 0)


def main() -> None:
    if sys.version_info[:2] >= (3, 9):  # noqa: UP036 - this file is how an older one is found out
        compile_runtime(os.path.join(os.path.dirname(__file__), "_regreen"))
    facts = {
        "executable": sys.executable,
        "version": list(sys.version_info[:3]),
        "has_pytest": find_spec("pytest") is not None,
        "has_django": find_spec("django") is not None,
        "has_pytest_django": find_spec("pytest_django") is not None,
        "user_base": site.getuserbase(),
        "paths": [sys.prefix, sys.base_prefix, *sys.path[1:], *editable_folders()],
    }
    print("\n" + json.dumps(facts))


if __name__ == "__main__":
    main()
