"""Compiling scenarios into a test file for the project's runner.

Each step's code is parsed on its own and written back from its syntax, so it cannot reach into the text around it.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ..channel import Json, printable
from ..suite import Case
from .claims import RESULT
from .nodes import assignment, awaits, bare_parameters, callee_name, definition_of, expression, names_in, text_of
from .setups import surroundings

_INDENT = "    "
_OWN_TESTS = '''def _without_inherited_tests(cls):
    """The class is here for its set-up."""
    for name in dir(cls):
        if name.startswith("test") and name not in vars(cls) and callable(getattr(cls, name)):
            setattr(cls, name, None)
    return cls'''

Line = tuple[str, "int | None"]
"""With the position of the step that it is from."""


class Mistake(Exception):
    def __init__(self, step: int, message: str) -> None:
        self.step, self.message = step, message


def compile_scenarios(request: Json, cases: dict[str, Case], runner: str) -> Json:
    """Gives the file's text, and for each scenario its test's name and lines, or its mistake."""
    tests: list[_Test | Mistake] = []
    for number, scenario in enumerate(request["scenarios"], 1):
        try:
            tests.append(_Test(scenario, number, cases, runner))
        except Mistake as mistake:
            tests.append(mistake)
    sound = [test for test in tests if isinstance(test, _Test)]
    shared = [line for line in (sound[0].imports if sound else []) if all(line in test.imports for test in sound)]
    head = sorted({*shared, *(line for test in sound for line in test.head)}, key=lambda s: (s[0] != "i", s))
    lines = [text_of(ast.Module([ast.Expr(ast.Constant(request["title"]))], [])), "", *head]
    lines += ["", "", _OWN_TESTS] * any(test.borrows_a_class for test in sound)
    lines += ["", "", _policy_helpers()] if any(test.compares_fields for test in sound) else []
    lines = "\n".join(lines).rstrip("\n").split("\n")
    results: list[Json] = []
    for test in tests:
        if isinstance(test, Mistake):
            results.append({"mistake": {"step": test.step, "message": printable(test.message, 300)}})
            continue
        lines += ["", ""]
        steps = []
        for text, step in test.lines(shared):
            steps += [[len(lines) + 1, step]] * (step is not None)
            lines += text.split("\n")
        results.append({"name": test.id, "steps": steps})
    return {"event": "compiled", "text": "\n".join(lines) + "\n", "scenarios": results}


def _policy_helpers() -> str:
    import inspect

    from . import policy

    return "\n\n".join(inspect.getsource(it) for it in (policy._fields, policy._assert_policy))


def _fields_that_matter(actions: list[Json], position: int) -> list[str]:
    """Those that a step names between the call before this position and the next."""
    calls = [at for at, action in enumerate(actions) if action["verb"] == "when"]
    start = max((at for at in calls if at < position), default=0)
    end = min((at for at in calls if at > position), default=len(actions))
    named = [it["code"] for it in actions[start:end] if it["verb"] == "only"]
    fields = [field.strip() for code in named for field in code.split(",") if field.strip()]
    if named and not fields:
        raise Mistake(position, "name the fields that matter, with commas between them")
    return fields


class _Test:
    def __init__(self, scenario: Json, number: int, cases: dict[str, Case], runner: str) -> None:
        self._title: str = scenario["name"]
        self._name = f"test_{number}_{'_'.join(re.findall('[a-z0-9]+', self._title.lower()))[:60]}".rstrip("_")
        self.head: list[str] = []
        """What its file must import."""
        self.imports: list[str] = []
        """The imports that it begins with, which can stand at the top of the file."""
        self.borrows_a_class = False
        self._steps: list[tuple[int, list[ast.stmt]]] = []
        self._fixtures: list[str] = []
        self._base = "unittest.TestCase" if runner == "unittest" else ""
        self._decorators: list[ast.expr] = []
        self._parameters = ast.arguments([], [ast.arg("self")] * bool(self._base), None, [], [], None, [])
        self._is_async, self._instance = False, ""
        actions = scenario["actions"]
        self.compares_fields = any(action["verb"] == "only" for action in actions)
        for position, action in enumerate(actions):
            try:
                self._add(position, action, runner, _fields_that_matter(actions, position))
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
                raise Mistake(position, f"its code is not valid Python ({getattr(error, 'msg', error)})") from None
        for position, action in enumerate(actions):
            if action["verb"] == "set_up":
                self._borrow(position, action["code"], cases)
        self.head += ["import unittest"] * (self._base == "unittest.TestCase")
        self.head += ["import asyncio"] * self._needs_a_loop()
        self._class = f"TestScenario{number}" if self._base else ""
        self.id = f"{self._class}::" * bool(self._class) + self._name + self._instance
        try:
            compile("\n".join(text for text, _ in self.lines([])), "<scenario>", "exec", dont_inherit=True)
        except SyntaxError as error:
            rows = [step for text, step in self.lines([]) for _ in text.split("\n")]
            raise Mistake(rows[(error.lineno or 1) - 1] or 0, f"its code is not valid Python ({error.msg})") from None

    def _add(self, position: int, action: Json, runner: str, fields: list[str]) -> None:
        verb, code = action["verb"], action["code"]
        if verb == "fixtures":
            self._fixtures += [name.strip() for name in code.split(",")]
            if runner == "unittest" or not all(name.isidentifier() for name in self._fixtures):
                raise Mistake(position, "fixtures need pytest, and are names with commas between them")
        elif verb == "given":
            self._steps.append((position, [node for node in ast.parse(code).body if not self._hoists(node)]))
        elif verb == "when":
            self._steps.append((position, _call(ast.parse(code).body)))
        elif verb == "raises":
            at, call = self._steps.pop()
            self._steps.append((at, [_expecting(call, expression(code))]))
        elif verb in ("returns", "not") and fields:
            arguments = [_result(), expression(code), expression(repr(fields)), ast.Constant(verb == "returns")]
            self._steps.append((position, [ast.Expr(ast.Call(expression("_assert_policy"), arguments, []))]))
        elif verb in ("returns", "not"):
            sign = ast.Eq() if verb == "returns" else ast.NotEq()
            self._steps.append((position, [_assertion(ast.Compare(_result(), [sign], [expression(code)]))]))
        elif verb == "holds":
            self._steps.append((position, self._holds(position, ast.parse(code).body)))

    def _hoists(self, node: ast.stmt) -> bool:
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            self.head.append(text_of(node))
            return True
        is_leading = not any(code for _, code in self._steps)
        self.imports += [text_of(node)] * (is_leading and isinstance(node, (ast.Import, ast.ImportFrom)))
        return False

    def _holds(self, position: int, body: list[ast.stmt]) -> list[ast.stmt]:
        """A last expression must be true, unless it is an assertion itself."""
        last = body[-1] if body else None
        if last is None or not names_in(*body):
            raise Mistake(position, "it checks nothing: write a condition on `result`, or use `it returns`")
        if not isinstance(last, ast.Expr) or callee_name(last.value).startswith(("assert", "raises", "fail")):
            return body
        has_result = RESULT in names_in(last) and any(RESULT in names_in(*code) for _, code in self._steps)
        return [*body[:-1], _assertion(last.value) if has_result else ast.Assert(last.value)]

    def _borrow(self, position: int, test: str, cases: dict[str, Case]) -> None:
        """Takes the test's decorators, parameters, class and file's names."""
        case = cases.get(test) or next((c for c in cases.values() if c.id.startswith(test + "[")), None)
        definition = definition_of(case.function.__code__) if case and case.function and case.file else None
        if case is None or case.function is None or case.module is None or definition is None:
            raise Mistake(position, f"the runner has no test {test}")
        self._decorators, self._parameters = definition.decorator_list, bare_parameters(definition)
        self._is_async, home = isinstance(definition, ast.AsyncFunctionDef), case.function.__globals__
        own = {part.arg for part in ast.walk(self._parameters) if isinstance(part, ast.arg)} | {*self._fixtures, RESULT}
        outer = [name for name in names_in(self._parameters, *self._decorators) if name in home]
        inner = [name for _, code in self._steps for name in names_in(*code) if name in home and name not in own]
        self.head += [_import(home["__name__"], [name]) for name in outer]
        self.head += [_import(case.module.__name__, [name]) for name in surroundings(case.module)]
        self._steps.insert(0, (position, ast.parse(_import(home["__name__"], inner)).body))
        self.imports, self._base = [], ""
        if case.owner is not None:
            alias = "_" + case.module.__name__.rpartition(".")[2]
            self.head.append(f"import {case.module.__name__} as {alias}")
            names = case.id.partition("[")[0].split("::")[1:-1] or [case.owner.__qualname__]
            self._base, self.borrows_a_class = ".".join([alias, *names]), True
        if case.id.endswith("]"):
            self._instance = case.id[case.id.index("[", case.id.index("::")) :]
            skip = f"if request.node.callspec.id != {self._instance[1:-1]!r}: _skip('Another row of the test.')"
            self._steps.insert(0, (position, ast.parse(skip).body))
            self._fixtures.append("request")
            self.head.append("from pytest import skip as _skip")

    def _needs_a_loop(self) -> bool:
        return not self._is_async and any(awaits(*code) for _, code in self._steps)

    def lines(self, hoisted: list[str]) -> Iterator[Line]:
        depth = int(bool(self._class))
        if self._class:
            yield "@_without_inherited_tests\n" * self.borrows_a_class + f"class {self._class}({self._base}):", None
        for decorator in self._decorators:
            yield f"{_INDENT * depth}@{text_of(decorator)}", None
        parameters = ast.arguments(**dict(ast.iter_fields(self._parameters)))
        taken = [part.arg for part in ast.walk(parameters) if isinstance(part, ast.arg)]
        added = [ast.arg(name) for name in dict.fromkeys(self._fixtures) if name not in taken]
        parameters.kwonlyargs = [*parameters.kwonlyargs, *added]
        parameters.kw_defaults = [*parameters.kw_defaults, *(None for _ in added)]
        yield f"{_INDENT * depth}{'async ' * self._is_async}def {self._name}({text_of(parameters)}):", None
        yield _INDENT * (depth + 1) + repr(self._title), None
        if self._needs_a_loop():
            yield f"{_INDENT * (depth + 1)}async def scenario():", None
        for position, code in self._steps:
            kept = [
                node
                for node in code
                if not isinstance(node, (ast.Import, ast.ImportFrom)) or text_of(node) not in hoisted
            ]
            if kept:
                yield _indented(kept, depth + 1 + self._needs_a_loop()), position
        if self._needs_a_loop():
            yield f"{_INDENT * (depth + 1)}asyncio.run(scenario())", None


def _result() -> ast.expr:
    return ast.Name(RESULT, ast.Load())


def _call(body: list[ast.stmt]) -> list[ast.stmt]:
    """The value of a last expression is the result."""
    last = body[-1] if body else None
    if isinstance(last, ast.Expr):
        return [*body[:-1], assignment(RESULT, last.value)]
    return body if RESULT in names_in(*body) else [*body, assignment(RESULT, ast.Constant(None))]


def _assertion(condition: ast.expr) -> ast.stmt:
    return ast.Assert(condition, expression(f"f'it returns {{{RESULT}!r}}'"))


def _expecting(call: list[ast.stmt], exception: ast.expr) -> ast.stmt:
    """The exception becomes the result."""
    handler = ast.ExceptHandler(exception, "error", [assignment(RESULT, expression("error"))])
    return ast.Try(call, [handler], ast.parse(f"raise AssertionError(f'it returns {{{RESULT}!r}}')").body, [])


def _import(module: str, names: list[str]) -> str:
    return f"from {module} import {', '.join(sorted(set(names)))}" if names else ""


def _indented(statements: list[ast.stmt], depth: int) -> str:
    """Indented by the unparser, which alone knows the lines that lie inside a string."""
    for _ in range(depth):
        statements = [ast.If(ast.Constant(True), statements, [])]
    return text_of(statements[0]).split("\n", depth)[depth]
