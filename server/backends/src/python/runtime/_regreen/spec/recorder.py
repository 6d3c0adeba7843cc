"""Running a test's body one statement at a time, going on past failed assertions, and noting each as a fact."""

from __future__ import annotations
import __future__

import ast
import inspect
from collections import Counter
from collections.abc import Callable
from itertools import islice
from types import CodeType
from typing import Any

from ..channel import Json, printable
from ..suite import Stopped, off_the_clock
from .claims import Claim, claim_of, holds_assertions, is_assertion, must_not_raise
from .helpers import Helper, helper_called_by
from .names import Names
from .nodes import (
    DEFINITIONS,
    assignment,
    callee_name,
    expression,
    in_scope,
    is_immutable,
    jumps_out,
    literal,
    names_in,
    rewritten,
    stored_by,
    text_of,
)
from .script import Script, Step, Variable

_KEEP = "__regreen_keep__"
_MOST_STEPS, _MOST_FACTS, _MOST_PER_ASSERTION, _DEEPEST = 600, 30, 4, 3
_MOST_LINES, _MOST_LINES_OF_THE_FAILURE = 60, 1000
_LONGEST_COMPUTED = 200
_LONGEST_RESULT = 300
_FLOW = (ast.Return, ast.Break, ast.Continue)


class Over(BaseException):
    """Nothing more can be learned from this test."""


class _Jump(BaseException):
    def __init__(self, statement: ast.stmt) -> None:
        self.statement = statement


class Recorder:
    def __init__(self, names: Names, script: Script, note: Callable[[Json], None]) -> None:
        self._names, self._script, self._note = names, script, note
        self._namespace = dict(names.namespace)
        self._filename = str(names.namespace.get("__file__", "<test>"))
        self._taken: Counter[object] = Counter()
        self._expected: dict[str, str] = {}
        self._result: list[str] = []
        self._depth = 0
        self._has_failed = False

    def bind(self, arguments: dict[str, Any], inputs: set[str]) -> None:
        """`inputs` are the parameters that the test's own table gives. The others are fixtures."""
        self._namespace.update(arguments)
        for name, value in arguments.items():
            code = literal(value) if name in inputs else None
            variable = self._define(name, is_tainted=code is None)
            variable.needs_set_up = code is None
            if code is not None:
                self._add_input(variable, expression(code)).is_parameter = True

    async def run(self, body: list[ast.stmt]) -> None:
        try:
            await self._block(body)
        except (_Jump, Over, Stopped):
            return

    async def _block(self, body: list[ast.stmt]) -> None:
        for position, statement in enumerate(body):
            if len(self._script.steps) > _MOST_STEPS:
                raise Over
            await self._statement(statement, body[position + 1 :])

    async def _statement(self, node: ast.stmt, following: list[ast.stmt]) -> None:
        touches = self._script.touches
        if isinstance(node, _FLOW):
            raise _Jump(node)
        is_open = not isinstance(node, DEFINITIONS) and (holds_assertions(node) or jumps_out(node))
        # A branch or a row that the code under test chose is not one that the test expects.
        if isinstance(node, ast.If) and is_open and not touches(node.test):
            await self._block(node.body if await self._evaluate(node.test) else node.orelse)
        elif isinstance(node, ast.For) and (is_open or self._calls_a_helper(node)) and not _reads(node.iter, touches):
            await self._loop(node)
        elif isinstance(node, ast.With) and all(callee_name(i.context_expr) in ("subTest", "test") for i in node.items):
            await self._block(node.body)
        elif helper := self._helper_in(node):
            await self._enter(node, *helper)
        elif jumps_out(node):
            raise Over
        elif is_open:
            await self._check(node)
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            await self._do(node, following)

    async def _loop(self, loop: ast.For) -> None:
        written = loop.iter.elts if isinstance(loop.iter, (ast.List, ast.Tuple)) else []
        written = [] if any(isinstance(row, ast.Starred) for row in written) else written
        uses, rows = self._script.uses(loop.iter), islice(await self._evaluate(loop.iter), _MOST_STEPS)
        for index, row in enumerate(rows):
            self._namespace[_KEEP] = row
            await self._execute(ast.Assign([loop.target], ast.Name(_KEEP, ast.Load())))
            names = stored_by(loop.target)
            values = [literal(self._namespace[name]) for name in names]
            if None not in values and not (written and self._script.touches(written[index])):
                for name, code in zip(names, values):
                    self._add_input(self._define(name, is_tainted=False), expression(str(code)))
            else:
                source = written[index] if written else expression(f"list({text_of(loop.iter)})[{index}]")
                step = self._add(ast.Assign([loop.target], source), uses, self._script.touches(source))
                step.is_input = isinstance(source, ast.Name) and isinstance(loop.target, ast.Name) and not uses
            try:
                await self._block(loop.body)
            except _Jump as jump:
                if isinstance(jump.statement, ast.Return):
                    raise
                if isinstance(jump.statement, ast.Break):
                    return
        await self._block(loop.orelse)

    def _calls_a_helper(self, loop: ast.For) -> bool:
        return any(map(self._helper_in, loop.body))

    def _helper_in(self, node: ast.stmt) -> Helper | None:
        return helper_called_by(node, self._namespace, self._names.namespace) if self._depth < _DEEPEST else None

    async def _enter(self, call: ast.stmt, body: list[ast.stmt], arguments: dict[str, ast.expr]) -> None:
        script = self._script
        outer = self._namespace, script.variables, len(script.steps)
        self._namespace, script.variables, self._depth = dict(outer[0]), dict(outer[1]), self._depth + 1
        try:
            for name, code in arguments.items():
                if getattr(code, "id", None) != name:
                    await self._do(ast.copy_location(assignment(name, code), call), [])
            for name in set(script.variables) - set(arguments):
                del script.variables[name], self._namespace[name]
                self._namespace.update({name: self._names.namespace[name]} if name in self._names.namespace else {})
            await self._block(body)
        except _Jump:
            pass
        self._namespace, script.variables, self._depth = outer[0], outer[1], self._depth - 1
        del script.steps[outer[2] :]
        self._add(call, script.uses(call), is_tainted=True)

    async def _do(self, node: ast.stmt, following: list[ast.stmt]) -> None:
        """A statement that asserts nothing."""
        script = self._script
        uses, is_tainted = script.uses(_read_by(node)), script.touches(_read_by(node))
        try:
            await self._execute(node)
        except (Exception, Stopped) as error:
            return self._crashed(node, following, error)
        is_tainted |= any(map(self._names.is_in_the_project, _imported_by(node)))
        step, names = self._add(node, uses, is_tainted), stored_by(node)
        if not is_tainted and any(isinstance(part, ast.Call) for part in in_scope(node)):
            self._keep_what_was_drawn(step)
        if isinstance(node, ast.Assign) and len(names) == 1 and isinstance(node.targets[0], ast.Name):
            is_data = not is_tainted and literal(self._namespace[names[0]], _LONGEST_COMPUTED // 2) is not None
            step.is_input = not step.uses and (is_data or isinstance(node.value, ast.Name))
        elif not names and callee_name(getattr(node, "value", node)) != "print":
            owner = script.variables.get(_receiver_of(node))
            step.is_always_needed = owner is None or owner.needs_set_up or not owner.is_mutable

    def _keep_what_was_drawn(self, step: Step) -> None:
        """What a call outside the project gave, a random number say, may not come again."""
        codes = {v: literal(self._namespace.get(v.name), _LONGEST_COMPUTED) for v in step.may_change | step.defines}
        data = [variable for variable, code in codes.items() if code and variable.is_mutable]
        # Of two lists, one may hold the other, which their values would not show.
        for variable, code in sorted(codes.items(), key=lambda entry: entry[0].name):
            if code and not variable.is_tainted and (not variable.is_mutable or len(data) == 1):
                self._add_input(self._define(variable.name, is_tainted=False), expression(code)).is_a_copy = True

    def _crashed(self, node: ast.stmt, following: list[ast.stmt], error: BaseException) -> None:
        """If the next statement says what the call should have given, that is the claim."""
        claim = must_not_raise(node)
        if isinstance(node, ast.Assign) and isinstance(name := node.targets[0], ast.Name) and following:
            known = self._script.variables.get(name.id)
            self._script.variables[name.id] = Variable(name.id, None, is_tainted=True)
            next_claim = claim_of(following[0], self._script.touches) if is_assertion(following[0]) else claim
            del self._script.variables[name.id]
            self._script.variables.update({name.id: known} if known else {})
            others = [n for n in names_in(*next_claim.nodes()[1:]) if n == name.id != "result"]
            if getattr(next_claim.subject, "id", "") == name.id and not others:
                claim = next_claim._replace(when=claim.when)
        self._result = []
        self._record(claim, node, error)
        raise Over

    async def _check(self, node: ast.stmt) -> None:
        script = self._script
        claim = claim_of(node, script.touches)
        uses = script.uses(*claim.effects)
        subject, error = claim.subject, None
        is_watched = subject is not None and claim.then[0][0] != "raises"
        kept = ast.Call(ast.Name(_KEEP, ast.Load()), [subject], []) if subject and is_watched else None
        self._namespace[_KEEP], self._result = self._keep, []
        try:
            await self._execute(rewritten(node, lambda part: kept if part is subject else None))
        except BaseException as raised:
            error = raised
        if any(map(script.touches, claim.nodes())):
            self._record(claim, node, error)
        if isinstance(error, (Stopped, MemoryError)) or type(error).__name__ in ("Skipped", "SkipTest", "XFailed"):
            raise Over
        self._add(claim.effects, uses, any(map(script.touches, claim.effects)))

    @off_the_clock()
    def _record(self, claim: Claim, node: ast.stmt, error: BaseException | None) -> None:
        kind = error and ("AssertionError" if type(error).__name__ == "Failed" else type(error).__name__)
        can_screen = error is not None and not self._has_failed and self._script.stands_for_its_test(claim)
        most_lines = _MOST_LINES if error is None or self._has_failed else _MOST_LINES_OF_THE_FAILURE
        self._has_failed |= error is not None
        place = (node.lineno, error is None)
        if self._taken[place] >= _MOST_PER_ASSERTION or self._taken[error is None] >= _MOST_FACTS:
            return
        self._taken.update([place, error is None])
        forms = self._script.forms(claim, most_lines)
        forms = forms[-1:] if forms and self._contradicts_an_earlier_one(forms[0]) else forms
        result = self._result[0] if self._result else None
        self._note({"line": node.lineno, "forms": forms, "failure": kind, "result": result, "can_screen": can_screen})

    def _contradicts_an_earlier_one(self, form: list[Json]) -> bool:
        """The same call with two expectations depends on what ran in between."""
        at = next((at for at, action in enumerate(form) if action["verb"] in ("returns", "raises")), None)
        return at is not None and self._expected.setdefault(str(form[:at]), str(form[at])) != str(form[at])

    def _keep(self, value: Any) -> Any:
        code = literal(value, _LONGEST_RESULT)
        self._result = [] if code is None else [printable(repr(value), 2 * _LONGEST_RESULT)]
        return value

    def _add(self, code: ast.stmt | list[ast.stmt], uses: set[Variable], is_tainted: bool) -> Step:
        step = Step(code if isinstance(code, list) else [code], uses)
        step.is_tainted = is_tainted
        for variable in step.may_change:
            variable.is_tainted |= is_tainted
        step.defines = {self._define(name, is_tainted) for node in step.code for name in stored_by(node)}
        for variable in step.defines:
            # A function can change what it closes over.
            variable.is_mutable |= bool(step.may_change) and not is_immutable(self._namespace.get(variable.name))
        self._script.steps.append(step)
        return step

    def _add_input(self, variable: Variable, value: ast.expr) -> Step:
        step = Step([assignment(variable.name, value)], set())
        step.defines, step.is_input = {variable}, True
        self._script.steps.append(step)
        return step

    def _define(self, name: str, is_tainted: bool) -> Variable:
        variable = self._script.variables[name] = Variable(name, self._namespace.get(name), is_tainted)
        return variable

    async def _execute(self, statement: ast.stmt) -> None:
        await self._run(ast.Module([statement], []), "exec")

    async def _evaluate(self, code: ast.expr) -> Any:
        try:
            return await self._run(ast.Expression(code), "eval")
        except Exception:
            raise Over from None

    async def _run(self, tree: ast.Module | ast.Expression, mode: str) -> Any:
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT | __future__.annotations.compiler_flag
        code: CodeType = compile(ast.fix_missing_locations(tree), self._filename, mode, flags, True, optimize=0)
        value = eval(code, self._namespace)
        return await value if code.co_flags & inspect.CO_COROUTINE else value


def _read_by(node: ast.stmt) -> ast.AST:
    """A plain assignment does not read the name that it binds."""
    is_plain = isinstance(node, ast.Assign) and all(isinstance(t, (ast.Name, ast.Tuple)) for t in node.targets)
    return node.value if is_plain and isinstance(node, ast.Assign) else node


def _imported_by(node: ast.stmt) -> list[str]:
    """A relative import gives the empty name."""
    imports = [part for part in in_scope(node) if isinstance(part, (ast.Import, ast.ImportFrom))]
    whole = [alias.name for part in imports if isinstance(part, ast.Import) for alias in part.names]
    return whole + ["" if it.level else it.module or "" for it in imports if isinstance(it, ast.ImportFrom)]


def _reads(rows: ast.expr, touches: Callable[[ast.AST], bool]) -> bool:
    """Whether the code under test could decide how many rows there are."""
    is_written_out = isinstance(rows, (ast.List, ast.Tuple)) and not any(isinstance(r, ast.Starred) for r in rows.elts)
    return not is_written_out and touches(rows)


def _receiver_of(node: ast.stmt) -> str:
    """The name at the far left of a statement: what it most plainly acts on."""
    part: Any = getattr(node, "targets", [getattr(node, "target", None) or getattr(node, "value", None)])[0]
    while isinstance(part, (ast.Attribute, ast.Subscript, ast.Call, ast.Await)):
        part = part.func if isinstance(part, ast.Call) else part.value
    return str(getattr(part, "id", ""))
