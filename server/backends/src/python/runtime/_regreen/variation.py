"""New inputs that resemble those which the tests used."""

from __future__ import annotations

import pickle
import random
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Any

Call = tuple[Callable[..., Any], dict[str, Any]]

_ATTEMPTS, _MOST_LENDERS = 20_000, 6


def vary(seeds: list[bytes], randomness: int) -> Iterator[tuple[int, bytes]]:
    """The seeds, then distinct variations, each with its seed's position. An attempt that gave nothing new is empty."""
    yield from enumerate(seeds)
    varier, seen = _Varier(randomness), set(seeds)
    for seed in seeds:
        function, arguments = pickle.loads(seed)
        for name, value in arguments.items():
            varier.learn(f"{function.__name__}.{name}", value, set())
    for attempt in range(_ATTEMPTS if seeds else 0):
        at = varier.random.randrange(len(seeds))
        function, arguments = pickle.loads(seeds[at])
        varier.reach = 3 + attempt // 8
        try:
            for _ in range(varier.random.randint(1, 3) if arguments else 0):
                name = varier.random.choice(list(arguments))
                arguments[name] = varier.changed(f"{function.__name__}.{name}", arguments[name])
            frozen = pickle.dumps((function, arguments))
        except Exception:
            frozen = b""
        yield at, b"" if frozen in seen else frozen
        seen.add(frozen)


def crossed(seeds: list[bytes]) -> Iterator[tuple[int, bytes]]:
    """Calls with one argument from another seed of the same function."""
    lenders: dict[tuple[str, str], list[Any]] = {}
    for function, arguments in map(pickle.loads, seeds):
        for name, value in arguments.items():
            lenders.setdefault((function.__name__, name), []).append(value)
    return _with_one_replaced(seeds, lambda function, name, _: lenders[function, name][:_MOST_LENDERS])


def far_from(seeds: list[bytes]) -> Iterator[tuple[int, bytes]]:
    """Calls with one argument that is empty, absent or out of range."""
    return _with_one_replaced(seeds, lambda _function, _name, value: _unlike(value))


def _with_one_replaced(seeds: list[bytes], others: Callable[[str, str, Any], list[Any]]) -> Iterator[tuple[int, bytes]]:
    """The seeds take turns."""

    def around(at: int) -> Iterator[tuple[int, bytes]]:
        function, arguments = pickle.loads(seeds[at])
        for name, value in arguments.items():
            for other in others(function.__name__, name, value):
                yield at, pickle.dumps((function, {**arguments, name: other}))

    # Equal calls can be stored as different bytes, unless each has been through the same copying.
    seen = {pickle.dumps(pickle.loads(seed)) for seed in seeds}
    for turn in zip_longest(*map(around, range(len(seeds)))):
        for at, frozen in filter(None, turn):
            if frozen not in seen:
                seen.add(frozen)
                yield at, frozen


def _unlike(value: Any) -> list[Any]:
    if isinstance(value, bool) or _is_object(value):
        return []
    if isinstance(value, (int, float)):
        return [type(value)(), -value, value * 1000 + 1, None]
    if isinstance(value, str):
        return ["", f"{value} !", value.swapcase(), None]
    if type(value) in (list, tuple, dict, set, bytes):
        return [type(value)(), None]
    return [0, "", False, []] if value is None else [None]


class _Varier:
    """Keeps what all the examples in one place have in common: their sign, their alphabet, their order."""

    def __init__(self, randomness: int) -> None:
        self.random = random.Random(randomness)
        self.reach = 3
        self._examples: dict[str, list[Any]] = {}

    def learn(self, place: str, value: Any, seen: set[int]) -> None:
        self._examples.setdefault(place, []).append(value)
        if id(value) not in seen and not isinstance(value, (int, float, str)):
            seen.add(id(value))
            for inner, item in _parts(place, value):
                self.learn(inner, item, seen)

    def changed(self, place: str, value: Any) -> Any:
        examples = [example for example in self._examples.get(place, []) if type(example) is type(value)]
        examples = examples or [value]
        if isinstance(value, bool):
            return not value
        if isinstance(value, (int, float)):
            return self._number(value, examples)
        if isinstance(value, str):
            return self._text(value, examples)
        if isinstance(value, list):
            return self._list(place, value, examples)
        if isinstance(value, tuple) and value:
            at = self.random.randrange(len(value))
            return (*value[:at], self.changed(place + "[]", value[at]), *value[at + 1 :])
        if isinstance(value, set):
            return set(self._list(place, sorted(value, key=repr), []))
        if isinstance(value, dict) and value:
            key = self.random.choice(list(value))
            if self.random.random() < 0.25:
                return {other: item for other, item in value.items() if other != key}
            return {**value, key: self.changed(place + "[]", value[key])}
        if _is_object(value):
            self._rewire(value)
        return value

    def _number(self, value: float, examples: list[float]) -> float:
        step = self.random.randint(-self.reach, self.reach)
        if isinstance(value, float):
            number = round(value * self.random.uniform(0.2, 2.0) + (step / 10 if abs(value) >= 1 else 0), 12)
        else:
            number = self.random.choice([value + step, self.random.choice(examples) + step // 3, step])
        least = min(examples)
        return number if least < 0 else abs(number) or (0 if least == 0 else least)

    def _text(self, value: str, examples: list[str]) -> str:
        alphabet = "".join(examples) or "ab"
        at, other = self.random.randint(0, len(value)), self.random.choice(examples)
        choices = [value[:at] + self.random.choice(alphabet) + value[at + cut :] for cut in (0, 1)]
        choices += [value[:at] + value[at + 1 :], value[:at] + other[self.random.randint(0, len(other)) :], other]
        return self.random.choice(choices) or (value if all(examples) else "")

    def _list(self, place: str, value: list[Any], examples: list[list[Any]]) -> list[Any]:
        items, at = list(value), self.random.randrange(max(len(value), 1))
        pool = self._examples.get(place + "[]", [])
        is_record = len(examples) > 3 and len({len(example) for example in examples}) == 1
        move = "change" if is_record else self.random.choice(["change", "change", "drop", "add", "shuffle"])
        if move == "add" or not items:
            source = items if items and _is_object(items[0]) else pool
            items[at:at] = [self.random.choice(source)] if source else []
        elif move == "change":
            items[at] = self.changed(place + "[]", items[at])
        elif move == "drop" and (len(items) > 1 or not all(examples)):
            del items[at]
        else:
            self.random.shuffle(items)
        is_ordered = sum(len(example) > 2 for example in examples) > 1 and all(map(_is_sorted, examples))
        return sorted(items) if is_ordered else items

    def _rewire(self, start: object) -> None:
        """Changes one attribute of one of the objects that can be reached from `start`."""
        objects, waiting = {id(start): start}, [start]
        while waiting and len(objects) < 200:
            for _, part in _parts("", waiting.pop()):
                if id(part) not in objects and (_is_object(part) or isinstance(part, list)):
                    waiting.append(part)
                    objects.update({id(part): part} if _is_object(part) else {})
        owner = self.random.choice(list(objects.values()))
        name, value = self.random.choice(list(vars(owner).items()))
        peer = self.random.choice(list(objects.values()))
        if _is_object(value) or (value is None and any(_is_object(vars(o).get(name)) for o in objects.values())):
            vars(owner)[name] = self.random.choice([peer, None])
        elif isinstance(value, list) and any(map(_is_object, value)):
            vars(owner)[name] = self.random.choice([value[1:], value[:-1], [*value, peer]])
        else:
            vars(owner)[name] = self.changed(f"{type(owner).__name__}.{name}", value)


def _parts(place: str, value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, (list, tuple, set, dict)):
        return [(place + "[]", item) for item in (value.values() if isinstance(value, dict) else value)]
    if _is_object(value):
        return [(f"{type(value).__name__}.{name}", item) for name, item in vars(value).items()]
    return []


def _is_object(value: object) -> bool:
    return bool(getattr(value, "__dict__", None)) and not callable(value)


def _is_sorted(items: list[Any]) -> bool:
    try:
        return items == sorted(items)
    except TypeError:
        return False
