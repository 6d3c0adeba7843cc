"""The statements that a test has run so far, and the part of them that one claim rests on.

A scenario is made of the test's own statements. Only an input is ever written as a value: anything that the
code under test had a hand in would carry the bug into the scenario.
"""

from __future__ import annotations

import ast
from collections import Counter
from functools import cached_property
from types import BuiltinFunctionType, FunctionType, ModuleType

from ..channel import Json
from .claims import RESULT, Claim
from .memory import Memory
from .names import Names
from .nodes import is_immutable, names_in, rewritten, stored_by, text_of

_CODE = (FunctionType, BuiltinFunctionType, ModuleType, type)


class Variable:
    """One binding of a name."""

    def __init__(self, name: str, value: object, is_tainted: bool) -> None:
        self.name = name
        self.is_tainted = is_tainted
        """The code under test may have had a hand in its value."""
        self.is_mutable = not is_immutable(value) and not isinstance(value, _CODE)
        self.needs_set_up = False


class Step:
    def __init__(self, code: list[ast.stmt], uses: set[Variable]) -> None:
        self.code, self.uses = code, uses
        self.defines: set[Variable] = set()
        self.may_change = {variable for variable in uses if variable.is_mutable}
        self.is_always_needed = False
        self.is_tainted = False
        """It may run the code under test."""
        self.is_input = False
        """It gives one name a value that can as well be written where the name is used."""
        self.is_parameter = False
        self.is_a_copy = False
        """It only writes out a value that the step before it made."""
        self.names = names_in(*code)

    @cached_property
    def texts(self) -> list[str]:
        return [text_of(node) for node in self.code]


class Script:
    def __init__(self, names: Names, memory: Memory, test: str | None, needs_set_up: bool) -> None:
        """`test` is the id of the test whose set-up a scenario may keep."""
        self.steps: list[Step] = []
        self.variables: dict[str, Variable] = {}
        self._memory = memory
        self._names, self._test, self._needs_set_up = names, test, needs_set_up

    def uses(self, *nodes: ast.AST) -> set[Variable]:
        return {self.variables[name] for name in names_in(*nodes) if name in self.variables}

    def touches(self, node: ast.AST) -> bool:
        known = self.variables
        return any(known[n].is_tainted if n in known else self._names.is_the_projects(n) for n in names_in(node))

    def forms(self, claim: Claim, most_lines: int) -> list[list[Json]]:
        """Ways to write the claim: with only what it rests on, then with all that came before it."""
        uses = self.uses(*claim.nodes())
        forms = [self._written(self._needed_by(uses), claim, self._needs_set_up)]
        forms.append(self._written([step for step in self.steps if not step.is_a_copy], claim, True))
        fitting = (form for form in forms if sum(action["code"].count("\n") + 1 for action in form) <= most_lines)
        return list({str(form): form for form in fitting}.values())

    def stands_for_its_test(self, claim: Claim) -> bool:
        """Whether the test is sure to fail wherever the claim's slim form does."""
        needed = self._needed_by(self.uses(*claim.nodes()))
        left_out = [step for step in self.steps if step.is_tainted and step not in needed]
        # Calls of other functions may have prepared a file, say.
        own = set(names_in(*claim.when, *(node for step in needed for node in step.code)))
        others = {name for step in left_out for name in step.names if self._names.is_the_projects(name)}
        members = {
            part.attr
            for step in left_out
            for node in step.code
            for part in ast.walk(node)
            if isinstance(part, ast.Attribute)
        }
        return not left_out or (self._memory is Memory.NONE and others <= own and not members)

    def _needed_by(self, uses: set[Variable]) -> list[Step]:
        could_matter = (step for step in self.steps if step.is_tainted and self._memory is Memory.LIKELY)
        needed, chosen = set(uses), set[Step]()
        always = {*could_matter, *(step for step in self.steps if step.is_always_needed)}
        while True:
            waiting = (step for step in self.steps if step not in chosen)
            new = [step for step in waiting if step in always or needed & (step.defines | step.may_change)]
            if not new:
                return [step for step in self.steps if step in chosen]
            chosen.update(new)
            needed.update(variable for step in new for variable in step.uses | step.defines)

    def _written(self, steps: list[Step], claim: Claim, keeps_set_up: bool) -> list[Json]:
        uses = self.uses(*claim.nodes()).union(*(step.uses for step in steps))
        names = [*names_in(*claim.nodes()), *(name for step in steps for name in step.names)]
        own = {variable.name for variable in uses.union(*(step.defines for step in steps))}
        providers = [self._names.provider(name) for name in dict.fromkeys(names) if name not in own]
        keeps_set_up |= None in providers or any(variable.needs_set_up for variable in uses)
        if keeps_set_up and self._test:
            steps = [step for step in steps if not step.is_parameter]
            lacks_re = "import re" in providers and "re" not in self._names.namespace
            actions = [_action("set_up", self._test), *[_action("given", "import re")] * lacks_re]
        else:
            lines = dict.fromkeys(line for provider in providers if provider for line in provider.splitlines())
            actions = [_action("given", line) for line in sorted(lines, key=lambda it: ("import " not in it, it))]
        steps, claim = self._with_the_call_last(steps, claim)
        if isinstance(claim.subject, ast.Name) and claim.then[0][0] == "holds":
            claim = Claim([], _about(claim.subject, claim), [])
        steps, claim = self._with_inputs_in_place(steps, claim)
        given = [text for step in steps for text in step.texts]
        is_short = len(given) <= 3 and not any("\n" in text for text in given)
        actions += [_action("given", text) for text in (given if is_short else ["\n".join(given)])]
        parts = [("when", claim.when)] * bool(claim.when) + claim.then
        return actions + [_action(verb, "\n".join(map(text_of, code))) for verb, code in parts]

    def _with_the_call_last(self, steps: list[Step], claim: Claim) -> tuple[list[Step], Claim]:
        """`x = f()` and then a claim about `x` is a claim about `f()`, and `f(x)` is the call that changes `x`."""
        subject = claim.subject
        variable = self.variables.get(subject.id) if isinstance(subject, ast.Name) else None
        acting = [step for step in steps if not step.is_input]
        if subject is None or variable is None or not acting or len(acting[-1].code) != 1:
            return steps, claim
        last, (statement,) = acting[-1], acting[-1].code
        rest = [step for step in steps if step is not last]
        mentioned = [name for name in names_in(*claim.nodes()[1:]) if name != RESULT]
        if any(self._rebinds(step, last) for step in steps[steps.index(last) + 1 :]):
            return steps, claim
        is_its_last_use = last.defines == {variable} and variable.name not in mentioned
        if is_its_last_use and isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
            return rest, claim._replace(when=[ast.Expr(statement.value)])
        changes_it = variable in last.may_change and variable.name != RESULT and claim.then[0][0] != "raises"
        if changes_it and isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
            return rest, Claim([statement], _about(subject, claim), [])
        return steps, claim

    @staticmethod
    def _rebinds(step: Step, earlier: Step) -> bool:
        return any(variable.name in earlier.names for variable in step.defines)

    @staticmethod
    def _with_inputs_in_place(steps: list[Step], claim: Claim) -> tuple[list[Step], Claim]:
        counts = Counter(names_in(*claim.nodes()))
        parts = [part for node in claim.nodes() for part in ast.walk(node)]
        is_simple = all(isinstance(node, ast.Expr) for node in claim.nodes())
        hidden = {RESULT, *(part.arg for part in parts if isinstance(part, ast.arg))}
        hidden.update(name for part in parts for name in stored_by(part) if isinstance(part, ast.Name))
        latest = {variable.name: (variable, step) for step in steps for variable in step.defines}
        values: dict[str, ast.AST] = {}
        for name, (variable, step) in latest.items():
            later = steps[steps.index(step) + 1 :]
            is_shared = any(name in other.names for other in later) or (
                variable.is_mutable and (counts[name] > 1 or not is_simple)
            )
            if step.is_input and not is_shared and name not in hidden and isinstance(step.code[0], ast.Assign):
                values[name] = step.code[0].value

        def fill(code: list[ast.stmt]) -> list[ast.stmt]:
            return [_unstarred(rewritten(node, lambda part: values.get(getattr(part, "id", "")))) for node in code]

        placed = {latest[name][1] for name in values}
        filled = Claim(fill(claim.when), [(verb, fill(code)) for verb, code in claim.then], [])
        return [step for step in steps if step not in placed], filled


def _about(subject: ast.expr, claim: Claim) -> list[tuple[str, list[ast.stmt]]]:
    """What a claim expects, said of its subject rather than of `result`."""
    verb, (expected,) = claim.then[0]
    if verb == "returns" and isinstance(expected, ast.Expr):
        return [("holds", [ast.Expr(ast.Compare(subject, [ast.Eq()], [expected.value]))])]
    return [("holds", [rewritten(expected, lambda node: subject if getattr(node, "id", "") == RESULT else None)])]


def _action(verb: str, code: str) -> Json:
    return {"verb": verb, "code": code}


def _unstarred(statement: ast.stmt) -> ast.stmt:
    """`f(*[1, 2], **{'a': 3})` is `f(1, 2, a=3)`."""
    for call in (part for part in ast.walk(statement) if isinstance(part, ast.Call)):
        arguments, keywords = [], []
        for argument in call.args:
            inner = argument.value if isinstance(argument, ast.Starred) else None
            arguments += inner.elts if isinstance(inner, (ast.List, ast.Tuple)) else [argument]
        for keyword in call.keywords:
            pairs = zip(keyword.value.keys, keyword.value.values) if isinstance(keyword.value, ast.Dict) else ()
            named = [ast.keyword(str(getattr(key, "value", "")), value) for key, value in pairs]
            is_plain = keyword.arg is None and isinstance(keyword.value, ast.Dict)
            keywords += named if is_plain and all(str(k.arg).isidentifier() for k in named) else [keyword]
        call.args, call.keywords = arguments, keywords
    return statement
