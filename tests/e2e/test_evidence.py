"""Python's worker compares the old code with the patched code, on objects and inside tests too."""

SHELF = """\
class Shelf:
    def __init__(self, books, labels):
        self.books = books
        self.labels = labels

    def take(self, place):
        if type(place) is int:
            return self.books[place]
        return self.labels[place]
"""
SHELF_TESTS = """\
from shelf import Shelf


def test_several():
    assert Shelf(("a", "b", "c"), {}).take(slice(0, 2)) == ("a", "b")


def test_label():
    assert Shelf(("a", "b"), {"new": "b"}).take("new") == "b"


def test_position():
    assert Shelf(("a", "b"), {"new": "b"}).take(0) == "a"
"""
TAG_TESTS = """\
from tags import tag


def test_lower():
    assert tag(lambda: "Ab c") == "ab c"


def test_length():
    assert len(tag(lambda: "CD")) == 2
"""


def test_a_patch_that_mends_only_the_tests_own_object_is_a_guess(project):
    project.write({"pyproject.toml": "", "shelf.py": SHELF, "test_shelf.py": SHELF_TESTS})
    doubt = project.repair(outcome="unconfirmed")["guesses"][0]["doubt"]
    assert "labels={'new': 'b'}).take(slice(0, 2, None))` still raises" in doubt


def test_a_side_effect_is_seen_where_the_call_cannot_be_stored(project):
    project.write({"pyproject.toml": "", "tags.py": "def tag(name):\n    return name()\n", "test_tags.py": TAG_TESTS})
    doubt = project.repair(outcome="unconfirmed")["guesses"][0]["doubt"]
    assert "in test_tags.py::test_length, `tag` gave `'CD'` and now gives `'cd'`" in doubt


def test_an_input_on_which_the_program_exits_does_not_end_the_comparison(project):
    code = "import sys\n\n\ndef tag(name):\n    if not name:\n        sys.exit(2)\n    return name\n"
    tests = (
        "import pytest\nfrom tags import tag\n\n\n"
        "def test_empty():\n    with pytest.raises(SystemExit):\n        tag('')\n\n\n"
        "def test_lower():\n    assert tag('Ab c') == 'ab c'\n\n\n"
        "def test_length():\n    assert len(tag('CD')) == 2\n"
    )
    project.write({"pyproject.toml": "", "tags.py": code, "test_tags.py": tests})
    doubt = project.repair(outcome="unconfirmed")["guesses"][0]["doubt"]
    assert "`tag('CD')` returns 'cd' with it" in doubt


def test_no_patch_to_the_code_hides_a_committed_change_to_a_data_file(project):
    code = "import json\n\n\ndef fee(count):\n    return count + json.load(open('rates.json'))\n"
    tests = "from fees import fee\n\n\ndef test_fee():\n    assert fee(31) == 38 and fee(50) == 57\n"
    project.write({"pyproject.toml": "", "fees.py": code, "test_fees.py": tests, "rates.json": "7"}).commit()
    project.write({"rates.json": "-7"})
    project.commit()
    answer = project.write({"README.md": "Fees\n"}).repair(outcome="unconfirmed")
    assert [guess["files"] for guess in answer["guesses"]] == [[{"file": "rates.json", "text": "7"}]]
    assert answer["cause"]["kind"] == "data" and answer["cause"]["commit"]


def test_the_generated_rows_run_as_the_report_says(cart):
    spec = cart.repair()["spec"]
    checked = cart.json("spec", "check", spec["file"])["spec"]
    states = [[it["now"]["status"] for it in one["scenarios"]] for one in (spec, checked)]
    assert states[0] == states[1] and any(it["generated"] for it in spec["scenarios"])
    assert checked["verification"] == "unverified"
