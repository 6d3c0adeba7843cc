"""What runs before and after a test because of where it stands: in its file, and in its class."""

from __future__ import annotations

import unittest
from types import ModuleType

from ..suite import Case
from ..values import own_attributes

_MODULE_HOOKS = (
    "setup_module",
    "teardown_module",
    "setup_function",
    "teardown_function",
    "setUpModule",
    "tearDownModule",
    "pytestmark",
)
_CLASS_HOOKS = ("setUp", "setUpClass", "setup_method", "setup_class", "pytestmark")


def surroundings(module: ModuleType | None) -> list[str]:
    """The names of a test file's fixtures and hooks."""
    return [name for name, value in own_attributes(module).items() if name in _MODULE_HOOKS or _fixture(value)]


def has_set_up(case: Case) -> bool:
    """Whether anything runs around the test that it does not ask for by name."""
    bases = [base for base in getattr(case.owner, "__mro__", ()) if base is not unittest.TestCase]
    scopes = [own_attributes(scope) for scope in (case.module, *bases)]
    return any(
        name in _MODULE_HOOKS or name in _CLASS_HOOKS or getattr(_fixture(value), "autouse", False)
        for scope in scopes
        for name, value in scope.items()
    )


def _fixture(value: object) -> object:
    """pytest's mark on a fixture, which 8.4 renamed."""
    attributes = own_attributes(value)
    return attributes.get("_fixture_function_marker") or attributes.get("_pytestfixturefunction")
