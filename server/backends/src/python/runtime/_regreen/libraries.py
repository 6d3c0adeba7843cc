"""Telling the installed packages from the project."""

from __future__ import annotations

import sys
from types import ModuleType

from .channel import Json


def is_installed(owner: object) -> bool:
    """Whether a module, or the module of a class, is an installed package's or the standard library's."""
    module = owner if isinstance(owner, ModuleType) else sys.modules.get(getattr(owner, "__module__", None) or "")
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return isinstance(file, str) and ("-packages/" in file or file.startswith(f"{sys.base_prefix}/lib"))


def library_of(error: BaseException, innermost: str) -> Json | None:
    """The package that lacks a name or has raised the error. `innermost` is the module of the last frame."""
    owner = getattr(error, "obj", None)
    if isinstance(error, ImportError):
        name = error.name or ""
    elif owner is not None:
        name = owner.__name__ if isinstance(owner, ModuleType) else type(owner).__module__
    else:
        name = innermost
    top = name.partition(".")[0]
    if isinstance(error, AssertionError) or not is_installed(sys.modules.get(top)):
        return None
    if "-packages/" not in str(sys.modules[top].__file__):
        return {"name": "Python", "version": sys.version.split()[0], "is_standard": True}
    from importlib import metadata

    # Python 3.9 cannot tell which distribution a module belongs to, and most share its name.
    distributions: dict[str, list[str]] = getattr(metadata, "packages_distributions", dict)()
    for distribution in (top, *distributions.get(top, ())):
        try:
            return {"name": distribution, "version": metadata.version(distribution)}
        except metadata.PackageNotFoundError:
            continue
    return None
