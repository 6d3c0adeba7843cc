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
