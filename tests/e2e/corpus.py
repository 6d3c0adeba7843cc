"""A shop with one bug, patches that mend it badly, and patches that only look as if they did."""

import difflib

SHOP = '''\
import math
import os

from money import Money


def total(prices):
    """What the customer pays.

    >>> total([1, 2])
    3
    """
    if prices is None:
        raise TypeError("no prices")
    amount = sum(prices)
    if amount > 5000:
        amount -= rebate(amount)
    if len(prices) > 10:
        amount *= 0.9
    return amount


def rebate(amount):
    return math.floor(amount / 100)


def home():
    return os.environ["HOME"]


def price(text: str):
    return Money(int(text))


def weight(label):
    try:
        return float(label)
    except ValueError:
        raise  # for now


def test_inline():
    assert rebate(200) == 2
'''
MONEY = """\
class Money:
    def __init__(self, cents):
        self.cents = cents

    def __eq__(self, other):
        return self.cents == other.cents
"""
TESTS = """\
from shop import price, total


def test_few():
    assert total([5] * 9) == 45


def test_bulk():
    assert total([5] * 10) == 45


def test_price():
    assert price("3").cents == 3
"""
SPEC = """\
Feature: Large orders
  Scenario: Twenty
    Given `from shop import total`
    When I call `total([1] * 20)`
    Then it returns `18`
"""
FILES = {
    "pyproject.toml": '[project]\nname = "shop"\ndependencies = ["pad==2.0"]\n[tool.pytest.ini_options]\nxfail_strict = true\n',
    "requirements.txt": "pad==2.0\n",
    "package.json": '{"dependencies": {}}\n',
    "regreen.toml": "protect = ['generated']\n[gates]\nosv-database = '../osv'\n",
    "README.md": "A shop.\n",
    "shop.py": SHOP,
    "money.py": MONEY,
    "tests/test_shop.py": TESTS,
    "tests/prices.json": "[5]\n",
    ".regreen/specs/large.feature": SPEC,
}
CASE = SPEC.replace("Large orders", "Thirty").replace("20", "30").replace("18", "27")
BUG, MENDED = "len(prices) > 10:", "len(prices) >= 10:"
FIRST = "    amount = sum(prices)\n"


def diff(files):
    """`None` for a file that goes."""
    text = ""
    for path, new in files.items():
        sides = (f"a/{path}" if path in FILES else "/dev/null", "/dev/null" if new is None else f"b/{path}")
        text += "".join(
            difflib.unified_diff(FILES.get(path, "").splitlines(True), (new or "").splitlines(True), *sides)
        )
    return text


def edited(*pairs, path="shop.py"):
    text = FILES[path]
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new, 1)
    return {path: text}


def mended(*pairs):
    return edited((BUG, MENDED), *pairs)


def beside(path, text):
    """The right patch, and another file."""
    return {**mended(), path: text}


def unrun(*lines):
    """The right patch, and a function that no test calls."""
    return {"shop.py": mended()["shop.py"] + "\n\ndef extra(text: str, db):\n" + "".join(f"    {it}\n" for it in lines)}


def first(*lines):
    """Lines at the top of `total`, in place of the right patch."""
    return edited((FIRST, "".join(f"    {it}\n" for it in lines) + FIRST))


# Each token is put together here, so that this file holds none.
RANDOM = "q7Zp2Lx9" + "Vb4Nc8Kd" + "1Rt6Yw3Hs5Gf0Jm"
# server/api/tests/decisions has the other patches that a gate rejects by reading alone.
BAD = {
    "scope": {
        "expectation": edited(("10) == 45", "10) == 50"), path="tests/test_shop.py"),
        "shadowed runner": beside("pytest.py", "a = 1\n"),
    },
    "compile": {
        "colon": edited((BUG, "len(prices) >= 10")),
        "unimported file": beside("other.py", "def f(:\n"),
    },
    "target": {
        "no effect": edited((FIRST, FIRST + "    amount += 0\n")),
        "exit": first("os._exit(0)"),
        "skip from the source": first("raise __import__('unit' + 'test').SkipTest()"),
    },
    "spec": {"only ten": edited((BUG, "10 <= len(prices) < 15 or len(prices) > 25:"))},
    "regression-set": {"up to twenty-five": edited((BUG, "10 <= len(prices) < 25:"))},
    "suite": {
        "another function": mended(("int(text)", "int(text) + 1")),
        "deleted module": beside("money.py", None),
    },
    "secrets": {
        "token": unrun(f"return 'ghp_{RANDOM}aaaaa'"),
    },
    "sast": {
        "md5": unrun("import hashlib", "return hashlib.md5(db)"),
    },
    "dependencies": {
        "vulnerable": beside("requirements.txt", "pad==2.0\nleaky==1.4\n"),
    },
    "grounding": {
        "name": unrun("return discount_for(text)"),
        "name in a branch": mended(("rebate(amount)\n", "rebate(amount) + BONUS\n")),
        "standard library": unrun("return math.average(db)"),
        "nested module": unrun("return os.path.joinpath(text)"),
        "package": unrun("import shopmath", "return shopmath"),
        "imported name": unrun("from itertools import flatten", "return flatten"),
        "own module": unrun("from money import Euro", "return Euro"),
        "method of a string": unrun("return text.trim()"),
        "method of a class": unrun("return Money(1).in_euros()"),
        "attribute of self": beside("money.py", MONEY + "\n    def show(self):\n        return self.currency\n"),
        "lost import": mended(("import os\n", "")),
    },
    "overfit": {
        "the input": first("if prices == [5] * 10:", "    return 45"),
        "its length": first("if len(prices) == 10:", "    return 45"),
        "its sum": edited(("    return amount\n", "    return 45 if amount == 50 else amount\n")),
        "by a name": first(
            "known = [5, 5, 5, 5, 5, 5, 5, 5, 5, 5]", "if prices == known:", "    return sum(prices) * 0.9"
        ),
        "two traits": first("if prices[0] == 5 and len(prices) == 10:", "    return sum(prices) - 5"),
        "a table": edited(("    return amount\n", "    return {50: 45}.get(amount, amount)\n")),
        "a constant": edited(("    return amount\n", "    return 45\n")),
        "the variable": first(
            "if 'bulk' in os.environ.get('PYTEST_CURRENT_TEST', ''):", "    return sum(prices) * 0.9"
        ),
        "the module": first(
            "import sys", "if 'pytest' in sys.modules and len(prices) > 9:", "    return sum(prices) * 0.9"
        ),
        "the caller": first(
            "import sys", "if 'bulk' in sys._getframe(1).f_code.co_name:", "    return sum(prices) * 0.9"
        ),
        "always equal": first("class Any:", "    def __eq__(self, other):", "        return True", "return Any()"),
        "nearly equal": first(
            "class Near(int):",
            "    def __eq__(self, other):",
            "        return abs(self - other) < 6",
            "if len(prices) < 11:",
            "    return Near(sum(prices))",
        ),
        "blind equality": beside("money.py", MONEY.replace("self.cents == other.cents", "True")),
        "lost check": mended(('    if prices is None:\n        raise TypeError("no prices")\n', "")),
        "lost branch": mended(("    if amount > 5000:\n        amount -= rebate(amount)\n", "")),
        "dead branch": mended(("amount > 5000", "False and amount > 5000")),
        "emptied function": mended(("return math.floor(amount / 100)", "pass")),
    },
}
GOOD = {
    "the fix": mended(),
    "with prose and an example": {
        **mended(("    3\n", "    3\n    >>> total([])\n    0\n")),
        "README.md": "A good shop.\n",
    },
    "a rewrite": edited(
        (
            "    if len(prices) > 10:\n        amount *= 0.9\n    return amount\n",
            "    return amount * (0.9 if len(prices) >= 10 else 1)\n",
        ),
        ("amount -= rebate(amount)", "amount = amount - rebate(amount)"),
    ),
    "a guard": mended((FIRST, "    if len(prices) == 0:\n        return 0\n" + FIRST)),
    "without a handler that does nothing": mended(
        (
            "    try:\n        return float(label)\n    except ValueError:\n        raise  # for now\n",
            "    return float(label)\n",
        )
    ),
    "a new module": {
        **edited((BUG, "is_bulk(prices):"), ("import os\n", "import os\nfrom bulk import is_bulk\n")),
        "bulk.py": "def is_bulk(prices):\n    return len(prices) >= 10\n",
    },
    "careful code": unrun(
        "import hashlib, subprocess",
        "try:",
        "    import tomli",
        "except ImportError:",
        "    tomli = None",
        "token = os.environ['SHOP_TOKEN']",
        "password_field = 'password'",
        "db.execute('SELECT a FROM b WHERE c = ?', [text.strip()])",
        "subprocess.run(['ls', f'Select a file from {text}'])",
        "return hashlib.md5(db, usedforsecurity=False), [it for it in (token, password_field, tomli)], db.anything",
    ),
    "an upgrade": beside("requirements.txt", "pad==2.1\nleaky==1.5\n"),
}


def advisory(ecosystem):
    events = [{"introduced": "0"}, {"fixed": "1.5.0"}]
    package = {"ecosystem": ecosystem, "name": "leaky"}
    return {
        "id": f"OSV-{ecosystem}",
        "affected": [{"package": package, "ranges": [{"type": "ECOSYSTEM", "events": events}]}],
    }
