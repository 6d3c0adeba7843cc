"""`regreen graph` and `regreen tests`."""

import pytest
from harness import BULK, python

SHOP = {
    "pyproject.toml": "",
    "shop/__init__.py": "from .cart import Cart as Basket\n",
    "shop/prices.py": "RATE = 0.9\n\ndef net(price):\n    return price * RATE\n",
    "shop/cart.py": """
        from .prices import net as discounted

        class Cart:
            def total(self):
                return discounted(10)

        def pay(thing):
            return thing.total()
        """,
    "fish.py": "def net():\n    pass\n\nnet()\n",
    "tests/test_shop.py": """
        from shop import Basket, cart

        def test_total():
            assert Basket().total() == 9

        def test_pay():
            assert cart.pay(Basket()) == 8
        """,
}


@pytest.fixture
def shop(project):
    return project.write(SHOP)


def rows(project, *arguments, fields=("file", "line", "symbol")):
    return [tuple(row[field] for field in fields) for row in project.json("graph", *arguments)["results"]]


def test_definitions_and_the_files_that_hold_them(shop):
    assert rows(shop, "definitions", "net") == [("fish.py", 1, "net"), ("shop/prices.py", 3, "net")]
    assert rows(shop, "files", "net", fields=["file"]) == [("fish.py",), ("shop/prices.py",)]
    assert rows(shop, "definitions", "shop.Basket") == [("shop/cart.py", 3, "Cart")]
    assert rows(shop, "definitions", "shop/cart.py:5:18") == [("shop/prices.py", 3, "net")]
    assert not (shop.folder / "cache").exists()


def test_references_follow_aliases_and_not_spelling(shop):
    assert rows(shop, "references", "prices.net") == [
        ("shop/cart.py", 1, "<module>"),
        ("shop/cart.py", 5, "Cart.total"),
    ]


def test_a_guess_is_marked_until_a_test_run_confirms_it(shop):
    def certainties(*flags):
        return dict(rows(shop, "references", "Cart.total", *flags, fields=["symbol", "certainty"]))

    assert certainties() == {"test_total": "resolved", "pay": "guess"}
    assert certainties("--no-guesses") == {"test_total": "resolved"}
    assert "pay  call of Cart.total in shop/cart.py (guess)" in shop.text("graph", "references", "total").stdout
    shop.json("locate")
    assert certainties()["pay"] == "confirmed"
    shop.write({"shop/cart.py": "# moved\n" + shop.read("shop/cart.py")})
    assert certainties()["pay"] == "guess"


def test_the_blast_radius_reaches_the_tests(shop):
    assert rows(shop, "blast-radius", "RATE", fields=["symbol", "distance", "test"]) == [
        ("net", 1, False),
        ("Cart.total", 2, False),
        ("test_total", 3, True),
        ("pay", 3, False),
        ("test_pay", 4, True),
    ]
    assert len(rows(shop, "blast-radius", "shop/prices.py:1", "--depth", "2")) == 2


def test_the_central_file_comes_first(shop):
    assert rows(shop, "central", "--limit", "1", fields=["file", "sampled"]) == [("shop/cart.py", False)]


def test_graphviz_takes_the_drawing_and_titles_stay_text(shop):
    shop.write(
        {"a.js": "export function f() {}", "a.test.js": "import { f } from './a'\nit('\"]; x -> y \\\\', () => f())"}
    )
    drawn = shop.sh("dot", "-Tsvg", input=shop.text("graph", "references", "f", "--dot").stdout, text=True).stdout
    assert drawn.count('class="node"') == 2 and "&quot;]; x &#45;&gt; y \\" in drawn
    assert shop.text("graph", "definitions", "Cart.total", "--dot").stdout.count("style=dashed") == 1


def test_an_unknown_name_is_an_empty_answer_and_a_skipped_file_is_named(shop):
    shop.write({"bundle.min.js": "function gone() {}", ".gitignore": "build/", "build/a.py": "def gone(): pass"})
    answer = shop.json("graph", "definitions", "gone")
    assert answer["results"] == [] and "no definition for gone" in answer["message"]
    assert answer["skipped"] == [{"file": "bundle.min.js", "reason": "it is minified"}]
    assert "it is minified" in shop.json("tests", "bundle.min.js")["message"]
    assert rows(shop, "definitions", "build/a.py:1") == [("build/a.py", 1, "gone")]


def test_mistakes_in_a_name_are_explained(shop):
    shop.write({"broken.py": "def f(:\n"})
    answer = shop.json("graph", "references", "Cart.totl")
    assert answer["message"].endswith("Try total.") and "Part of broken.py did not parse" in answer["notes"][0]
    assert "has no file shop/kart.py" in shop.json("graph", "references", "shop/kart.py:3")["message"]
    assert "from 1 to 4" in shop.json("graph", "references", "fish.py:99")["message"]
    (shop.root / "pyproject.toml").unlink()
    assert shop.json("graph", "definitions", "shop/cart.py:5", cwd=shop.root / "shop")["results"][0]["line"] == 4
    assert len(shop.json("tests", "tests/test_shop.py::test_pay")["tests"]) == 1


def test_the_home_folder_is_never_scanned(project):
    (project.home / "test_a.py").write_text("def test_a(): pass\n")
    assert "is not a project" in project.json("graph", "central", cwd=project.home)["message"]
    assert len(project.json("tests", "test_a.py", cwd=project.home)["tests"]) == 1


def test_tests_are_listed_in_every_language(project):
    project.write(
        {
            "Cargo.toml": "",
            "src/lib.rs": "#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {}\n}\n",
            "web/a.test.tsx": "describe('a', () => {\n  it.each([1])('is %d', () => <b />)\n})\n",
            "web/b.test.js": "test('b', () => {})\n",
            "a_test.go": 'package a\nfunc TestA(t *testing.T) {\n\tt.Run("one two", f)\n}\n',
            "ATest.java": "class ATest {\n  @Nested class In {\n    @Test void a() {}\n  }\n}\n",
            "test_a.py": "def test_a(): pass\n",
        }
    )
    assert [(test["id"], test["line"]) for test in project.json("tests", cwd=project.root / "src")["tests"]] == [
        ("ATest.java::ATest::In::a", 3),
        ("a_test.go::TestA", 2),
        ("a_test.go::TestA/one_two", 3),
        ("src/lib.rs::tests::adds", 4),
        ("test_a.py::test_a", 1),
        ("web/a.test.tsx::a::is %d", 2),
        ("web/b.test.js::b", 1),
    ]
    for place, name in [("a_test.go:3", "one two"), ("a_test.go:4", "TestA"), ("src/lib.rs:3", "adds")]:
        assert [test["path"][-1] for test in project.json("tests", place)["tests"]] == [name]
    assert len(project.json("tests", "web")["tests"]) == 2
    (project.root / "test_a.py").unlink()
    assert project.json("tests", "nothing.py")["error"] == "not_found"
    assert "no source file" in project.json("tests", "Cargo.toml")["message"]


def test_the_list_is_what_pytest_collects(project):
    project.write(
        {
            "pyproject.toml": "",
            "base.py": """
                from unittest import TestCase as Plain
                class Case(Plain):
                    pass
                class Shared:
                    def test_shared(self): pass
                    def test_replaced(self): pass
                """,
            "test_all.py": """
                import pytest
                from base import Case, Shared
                class Lists(Shared, Case):
                    def test_replaced(self): pass
                class Helper:
                    def test_never(self): pass
                class TestOuter:
                    class TestInner(Shared):
                        pass
                class TestOff(Shared):
                    __test__ = False
                class TestMade(Shared):
                    def __init__(self): pass
                def test_many(): pass
                @pytest.fixture
                def test_data(): pass
                @pytest.mark.parametrize("n", [1, 2])
                async def test_many(n):
                    def test_inner(): pass
                """,
        }
    )
    collected = project.sh(
        python("3.12"), "-B", "-m", "pytest", "--collect-only", "-q", "-p", "no:cacheprovider", text=True
    )
    expected = {line.partition("[")[0] for line in collected.stdout.splitlines() if "::" in line}
    tests = project.json("tests")["tests"]
    assert {test["id"] for test in tests} == expected and len(tests) == 5
    assert {(test["file"], test["line"]) for test in tests if test["path"][-1] == "test_shared"} == {("base.py", 5)}


def test_a_patch_comes_with_its_blast_radius(cart):
    radius = cart.repair(BULK)["patch"]["blast_radius"]
    assert [(row["symbol"], row["distance"]) for row in radius["results"][:2]] == [("total", 0), ("test_bulk", 1)]
    assert (
        radius["tests"] == 3 and "3 tests (test_bulk, test_few, test_many)" in cart.text("repair", "--verbose").stdout
    )
