"""Cases and sketches for the tests to write."""

import difflib
import json

from features import cucumber

SKETCH = ".regreen/sketch.md"


def case(call, expected, *more, name="Bulk", rule="", imports="from cart import total"):
    steps = [f"Given `{imports}`", f"When I call `{call}`", f"Then it returns `{expected}`", *more]
    return f"Feature: {name}\n  {rule}\n\n  Scenario: {call}\n" + "".join(f"    {step}\n" for step in steps)


def command(project, *arguments, status=0, **options):
    done = project.text(*arguments, "--json", **options)
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)


def add(project, text, *flags, name="case"):
    (project.folder / f"{name}.feature").write_bytes(text.encode())
    return command(project, "case", "add", f"../{name}.feature", *flags)


def approve(project, text, *flags, name="case"):
    """Also checks that Cucumber reads what is kept."""
    kept = command(project, "case", "approve", add(project, text, *flags, name=name)["case"]["id"])["case"]
    assert len(cucumber(project.read(kept["file"]))) == text.count("Scenario:")
    return kept


def diff_of(project, path, old, new):
    text = project.read(path)
    assert old in text
    lines = [it.splitlines(keepends=True) for it in (text, text.replace(old, new))]
    return "".join(difflib.unified_diff(*lines, f"a/{path}", f"b/{path}"))


def verdict(project, name, old, new, *flags, path="cart.py"):
    """One gate's, on an edit."""
    answer = project.json("gate", "--patch", "-", "--no-spec", *flags, input=diff_of(project, path, old, new))
    return next(it for it in answer["gates"] if it["name"] == name)
