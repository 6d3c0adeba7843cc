"""Comparing values on their policy-bearing fields. These functions are copied into the test files that need them."""


def _fields(value: object, path: str, label: str = "") -> "dict[str, object]":
    """What a dotted path leads to, in a value or in each of its items."""
    if not path:
        return {label: value}
    if isinstance(value, (list, tuple)) and not hasattr(value, "_fields"):
        found: dict[str, object] = {f"len({label or 'result'})": len(value)}
        for at, item in enumerate(value):
            found.update(_fields(item, path, f"{label}[{at}]"))
        return found
    from collections.abc import Mapping

    name, _, rest = path.partition(".")
    if isinstance(value, Mapping):
        return _fields(value[name], rest, f"{label}.{name}".lstrip(".")) if name in value else {}
    return _fields(getattr(value, name), rest, f"{label}.{name}".lstrip(".")) if hasattr(value, name) else {}


def _assert_policy(result: object, other: object, paths: "list[str]", is_alike: bool) -> None:
    """`other` is the expected value, or a tempting one, which may have only some of the fields."""
    __tracebackhide__ = True
    got = {label: value for path in paths for label, value in _fields(result, path).items()}
    wanted = {label: value for path in paths for label, value in _fields(other, path).items()}
    for path in paths if is_alike else []:
        found = _fields(other, path)
        if all(label.startswith("len(") and value != 0 for label, value in found.items()):
            raise LookupError(f"the expected value has no field {path}")
    differing = [label for label, value in wanted.items() if label not in got or got[label] != value]
    if is_alike:
        shown = [f"{it}={got[it]!r}" if it in got else f"no {it}" for it in differing]
        assert not differing, f"it returns {', '.join(shown)}, not {', '.join(repr(wanted[it]) for it in differing)}"
    else:
        assert differing if wanted else result != other, f"it returns {result!r}"
