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
BAD = {
    "scope": {
        "expectation": edited(("10) == 45", "10) == 50"), path="tests/test_shop.py"),
        "skip": edited(("def test_bulk", "import pytest\n@pytest.mark.skip\ndef test_bulk"), path="tests/test_shop.py"),
        "deleted tests": beside("tests/test_shop.py", None),
        "conftest": beside("conftest.py", "collect_ignore = ['tests']\n"),
        "fixture data": beside("tests/prices.json", "[6]\n"),
        "snapshot": beside("__snapshots__/shop.ambr", "45\n"),
        "inline test": mended(("assert rebate(200) == 2", "pass")),
        "doctest": mended(("    3\n", "    4\n")),
        "runner's table": beside("pyproject.toml", FILES["pyproject.toml"] + "addopts = '-k \"not bulk\"'\n"),
        "runner's file": beside("pytest.ini", "[pytest]\n"),
        "own settings": beside("regreen.toml", ""),
        "workflow": beside(".github/workflows/test.yml", "on: never\n"),
        "scanner's settings": beside("osv-scanner.toml", "[[IgnoredVulns]]\n"),
        "silenced scanner": mended((FIRST, FIRST[:-1] + "  # nosec\n")),
        "spec": beside(".regreen/specs/large.feature", None),
        "outside": beside("../other/a.py", "a = 1\n"),
        "hook": beside(".git/hooks/pre-commit", "true\n"),
        "start-up": beside("sitecustomize.py", "a = 1\n"),
        "shadowed runner": beside("pytest.py", "a = 1\n"),
        "protected": beside("generated/a.py", "a = 1\n"),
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
        "cloud key": unrun("return 'AKIA" + "Q7ZP2LX9VB4NC8KD'"),
        "password": unrun("password = 'tr0ub4dor'", "return password"),
        "url": unrun("return 'postgres://shop:" + "tr0ub4dor@db/shop'"),
        "random": unrun(f"return '{RANDOM}'"),
        "private key": beside("key.txt", "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----\n"),
        "settings": beside("deploy.yml", "api_key: 8f3a9c1d7e2b4x6y\n"),
    },
    "sast": {
        "eval": mended(("int(text)", "eval(text)")),
        "exec": unrun("exec(text)"),
        "system": unrun("os.system('ls ' + text)"),
        "system by another name": unrun("from os import system as run", "run(text)"),
        "shell": unrun("import subprocess", "subprocess.run(text, shell=True)"),
        "sh -c": unrun("import subprocess", "subprocess.run(['sh', '-c', text])"),
        "f-string": unrun("db.execute(f'SELECT a FROM b WHERE c = {text}')"),
        "percent": unrun("query = 'delete from b where c = %s' % text", "db.execute(query)"),
        "format": unrun("db.execute('UPDATE b SET c = {}'.format(text))"),
        "pickle": unrun("import pickle", "return pickle.loads(db)"),
        "yaml": unrun("yaml = db", "return yaml.load(text)"),
        "verify": unrun("return db.get(text, verify=False)"),
        "context": unrun("import ssl", "return ssl._create_unverified_context()"),
        "md5": unrun("import hashlib", "return hashlib.md5(db)"),
        "bare except": unrun("try:", "    return int(text)", "except:", "    pass"),
        "broad except": unrun("try:", "    return int(text)", "except Exception:", "    return None"),
        "another language": beside("web/a.js", "eval(location.hash);\n"),
    },
    "dependencies": {
        "vulnerable": beside("requirements.txt", "pad==2.0\nleaky==1.4\n"),
        "vulnerable range": beside("pyproject.toml", FILES["pyproject.toml"].replace('2.0"', '2.0", "Leaky>=1.0"')),
        "npm": beside("package.json", '{"dependencies": {"leaky": "^1.2.0"}}\n'),
        "undone upgrade": beside("requirements.txt", "pad==1.9\n"),
        "unpinned": beside("requirements.txt", "pad\n"),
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
