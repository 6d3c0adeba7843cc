"""What the tests and the documented examples expect of the code, each expectation with what happens today."""

from __future__ import annotations

import ast
import builtins
import inspect
import os
import signal
import warnings
from collections.abc import Callable, Coroutine
from contextlib import suppress
from types import CodeType
from typing import Any

from ..channel import Json
from ..forks import Note, in_fork
from ..project import Project
from ..suite import Case, Stopped, time_limit
from ..swap import all_codes
from ..values import own_attributes
from .examples import examples_in
from .memory import memory_of
from .names import Names
from .nodes import Definition, bare_parameters, callee_name, definition_of, text_of
from .recorder import Recorder
from .script import Script
from .setups import has_set_up

_HOOK = "__regreen_record__"
_EXAMPLE_SECONDS = 0.05


def gather(request: Json, cases: dict[str, Case], project: Project) -> Json:
    """Each source is recorded in a fork that the last one may have died in."""
    waiting = [*(test for test in request["tests"] if test["id"] in cases), *request["documented"]]
    facts: list[Json] = []
    while waiting:
        notes, _ = in_fork(
            project.tree, lambda note: _Gatherer(cases, project, set(request["names"]), note).gather(waiting)
        )
        facts.extend(note for note in notes if note)
        del waiting[: max(1, notes.count(None))]
    return {"event": "facts", "facts": facts}


class _Gatherer:
    def __init__(self, cases: dict[str, Case], project: Project, names: set[str], note: Note) -> None:
        self._memory = memory_of(project, names)
        self._cases, self._project, self._note = cases, project, note
        self._names: dict[int, Names] = {}
        self._documents: set[str] = set()

    def gather(self, sources: list[Json]) -> None:
        """Notes None as it begins each source."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        warnings.simplefilter("ignore")
        for source in sources:
            self._note(None)
            seconds = source.get("seconds", _EXAMPLE_SECONDS)
            signal.setitimer(signal.ITIMER_PROF, 2 * seconds + 0.5)
            with suppress(Exception, Stopped), time_limit(seconds):
                self._of_test(self._cases[source["id"]]) if "id" in source else self._of_examples(source)

    def _of_test(self, case: Case) -> None:
        function = case.function
        definition = definition_of(function.__code__) if function and case.file else None
        if function is None or definition is None:
            return
        names = self._names_of(function.__globals__, is_a_test=True)
        decorators = [mark for mark in definition.decorator_list if callee_name(mark) != "parametrize"]
        is_special = bool(decorators) or isinstance(definition, ast.AsyncFunctionDef) or has_set_up(case)
        table: Any = case.shared or {}
        is_special |= any(p.arg != "self" and p.arg not in table for p in definition.args.args)
        recorder = Recorder(names, Script(names, self._memory, case.id, is_special), self._noter("test", case.id))

        def record(arguments: dict[str, Any]) -> Coroutine[None, None, None]:
            recorder.bind(arguments, {name for name in arguments if table.get(name, table) is arguments[name]})
            return recorder.run(definition.body)

        is_async = isinstance(definition, ast.AsyncFunctionDef)
        setattr(builtins, _HOOK, record if is_async else lambda arguments: _finish(record(arguments)))
        original = function.__code__
        function.__code__ = _stand_in(definition, original)
        try:
            case.run()
        finally:
            function.__code__ = original

    def _of_examples(self, place: Json) -> None:
        """Those of the function, and of the classes around it."""
        module = dict(self._project.modules()).get(place["file"])
        owner: object = module
        for depth, name in enumerate(place["name"].split(".")):
            owner = own_attributes(owner).get(name)
            document = getattr(getattr(owner, "__func__", owner), "__doc__", None)
            if module and isinstance(document, str) and ">>>" in document and document not in self._documents:
                self._documents.add(document)
                names = self._names_of(vars(module), is_a_test=False)
                source = ".".join(place["name"].split(".")[: depth + 1])
                recorder = Recorder(names, Script(names, self._memory, None, False), self._noter("example", source))
                _finish(recorder.run(examples_in(inspect.cleandoc(document))))

    def _noter(self, origin: str, source: str) -> Callable[[Json], None]:
        """Leaves out a form in which a value holds the project's place on this machine."""

        def note(fact: Json) -> None:
            forms = [form for form in fact["forms"] if not any(self._project.tree in step["code"] for step in form)]
            self._note({**fact, "forms": forms, "origin": origin, "source": source})

        return note

    def _names_of(self, namespace: dict[str, Any], is_a_test: bool) -> Names:
        if id(namespace) not in self._names:
            self._names[id(namespace)] = Names(namespace, self._project, is_a_test)
        return self._names[id(namespace)]


def _finish(coroutine: Coroutine[None, None, None]) -> None:
    """Runs one that never waits."""
    with suppress(StopIteration):
        coroutine.send(None)


def _stand_in(definition: Definition, original: CodeType) -> CodeType:
    """Code for the test that hands its arguments over, so that its decorators and fixtures work as ever."""
    is_async, closed = isinstance(definition, ast.AsyncFunctionDef), ", ".join(original.co_freevars)
    source = f"""
def outer({closed}):
    {"async " * is_async}def {definition.name}({text_of(bare_parameters(definition))}):
        [{closed}]
        return {"await " * is_async}{_HOOK}(locals())
"""
    module = compile(source, original.co_filename, "exec", dont_inherit=True)
    return [code for code in all_codes(module) if code.co_name == definition.name][-1]
