//! One project in each language: `total` adds where it should multiply, which one of its two tests notices.

pub const BUG: &str = "price + count";
pub const RIGHT: &str = "price * count";
pub const WRONG: &str = "price - count";
/// It passes the red test, and fails the green one.
pub const OVERFITTED: &str = "price * 3";
pub const MALFORMED: &str = "price * * (count";

/// Each file is a path and a text.
pub struct Sample {
    pub runner: &'static str,
    pub source: (&'static str, &'static str),
    pub tests: (&'static str, &'static str),
    /// It has one more test, which passes.
    pub other_tests: (&'static str, &'static str),
    pub settings: (&'static str, &'static str),
    pub red: &'static str,
    pub green: &'static str,
}

pub const PYTEST: Sample = Sample {
    runner: "pytest",
    source: ("cart.py", "def total(price, count):\n    return price + count\n"),
    tests: (
        "test_cart.py",
        "from cart import total

def test_red():
    assert total(5, 3) == 15

def test_green():
    assert total(2, 2) == 4
",
    ),
    other_tests: ("test_other.py", "def test_other():\n    assert True\n"),
    settings: ("pytest.ini", "[pytest]\n"),
    red: "test_cart.py::test_red",
    green: "test_cart.py::test_green",
};

pub const UNITTEST: Sample = Sample {
    runner: "unittest",
    tests: (
        "test_cart.py",
        "import unittest
from cart import total

class CartTest(unittest.TestCase):
    def test_red(self):
        self.assertEqual(total(5, 3), 15)

    def test_green(self):
        self.assertEqual(total(2, 2), 4)
",
    ),
    other_tests: (
        "test_other.py",
        "import unittest\n\nclass OtherTest(unittest.TestCase):\n    def test_other(self):\n        pass\n",
    ),
    settings: ("regreen.toml", "runner = 'unittest'\n"),
    red: "test_cart.py::CartTest::test_red",
    green: "test_cart.py::CartTest::test_green",
    ..PYTEST
};

pub const COMMAND: Sample = Sample {
    runner: "command",
    settings: (
        "regreen.toml",
        "[command]
build = 'python -m py_compile cart.py'
test = 'python -m pytest --junitxml report.xml'
junit = 'report.xml'
",
    ),
    red: "test_cart::test_red",
    green: "test_cart::test_green",
    ..PYTEST
};

pub const NODE: Sample = Sample {
    runner: "node:test",
    source: ("cart.mjs", "export function total(price, count) {\n  return price + count;\n}\n"),
    tests: (
        "cart.test.mjs",
        "import assert from 'node:assert';
import { it } from 'node:test';
import { total } from './cart.mjs';

it('red', () => {
  assert.strictEqual(total(5, 3), 15);
});

it('green', () => {
  assert.strictEqual(total(2, 2), 4);
});
",
    ),
    other_tests: ("other.test.mjs", "import { it } from 'node:test';\n\nit('other', () => {});\n"),
    settings: ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
    red: "cart.test.mjs::red",
    green: "cart.test.mjs::green",
};

pub const GO: Sample = Sample {
    runner: "go test",
    source: ("cart.go", "package shop\n\nfunc Total(price, count int) int {\n\treturn price + count\n}\n"),
    tests: (
        "cart_test.go",
        r#"package shop

import "testing"

func TestRed(t *testing.T) {
	if got := Total(5, 3); got != 15 {
		t.Errorf("got %d, want 15", got)
	}
}

func TestGreen(t *testing.T) {
	if got := Total(2, 2); got != 4 {
		t.Errorf("got %d, want 4", got)
	}
}
"#,
    ),
    other_tests: ("other_test.go", "package shop\n\nimport \"testing\"\n\nfunc TestOther(t *testing.T) {}\n"),
    settings: ("go.mod", "module example.com/shop\n\ngo 1.22\n"),
    red: "cart_test.go::TestRed",
    green: "cart_test.go::TestGreen",
};

pub const CARGO: Sample = Sample {
    runner: "cargo test",
    source: ("src/lib.rs", "pub fn total(price: i32, count: i32) -> i32 {\n    price + count\n}\n"),
    tests: (
        "tests/cart.rs",
        "use shop::total;

#[test]
fn red() {
    assert_eq!(total(5, 3), 15);
}

#[test]
fn green() {
    assert_eq!(total(2, 2), 4);
}
",
    ),
    other_tests: ("tests/other.rs", "#[test]\nfn other() {}\n"),
    settings: ("Cargo.toml", "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n"),
    red: "tests/cart.rs::red",
    green: "tests/cart.rs::green",
};

pub const MAVEN: Sample = Sample {
    runner: "Maven",
    source: (
        "src/main/java/shop/Cart.java",
        "package shop;

public class Cart {
    public static int total(int price, int count) {
        return price + count;
    }
}
",
    ),
    tests: (
        "src/test/java/shop/CartTest.java",
        "package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

public class CartTest {
    @Test
    public void red() {
        assertEquals(15, Cart.total(5, 3));
    }

    @Test
    public void green() {
        assertEquals(4, Cart.total(2, 2));
    }
}
",
    ),
    other_tests: (
        "src/test/java/shop/OtherTest.java",
        "package shop;\n\npublic class OtherTest {\n    @org.junit.jupiter.api.Test\n    public void other() {}\n}\n",
    ),
    settings: ("pom.xml", include_str!("../../../../tests/runners/pom.xml")),
    red: "src/test/java/shop/CartTest.java::CartTest::red",
    green: "src/test/java/shop/CartTest.java::CartTest::green",
};
