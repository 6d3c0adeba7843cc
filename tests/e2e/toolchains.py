"""The same small shop in each language and runner: a discount that should begin at ten items begins at eleven."""

import difflib
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import TOOLS

RUNNERS = TOOLS / "runners"
POM = (Path(__file__).parents[1] / "runners/pom.xml").read_text()
GRADLE = (Path(__file__).parents[1] / "runners/build.gradle").read_text()
JUNIT_4_POM = POM.replace("org.junit.jupiter", "junit").replace("junit-jupiter", "junit").replace("5.11.4", "4.13.2")
CRATE = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
GO_MOD = "module example.com/shop\n\ngo 1.22\n"
ROWS = [("few", 9, 45), ("bulk", 10, 45), ("many", 20, 90)]

JS = """\
function total(count) {
  let amount = count * 5;
  if (count > 10) {
    amount = (amount * 9) / 10;
  }
  return amount;
}
"""
TS = "export " + JS.replace("(count) {", "(count: number): number {").replace("let amount", "let amount: number")
GO = """\
package shop

func Total(count int) int {
	amount := count * 5
	if count > 10 {
		amount = amount * 9 / 10
	}
	return amount
}
"""
RUST = """\
pub fn total(count: u32) -> u32 {
    let mut amount = count * 5;
    if count > 10 {
        amount = amount * 9 / 10;
    }
    amount
}
"""
JAVA = """\
package shop;

public class Cart {
    public static int total(int count) {
        int amount = count * 5;
        if (count > 10) {
            amount = amount * 9 / 10;
        }
        return amount;
    }
}
"""


def rows(template):
    return "".join(
        template.replace("NAME", n).replace("COUNT", str(c)).replace("SUM", str(s)) + "\n" for n, c, s in ROWS
    )


def package(script, more=""):
    return f'{{{more}"scripts": {{"test": "{script}"}}}}'


def junit(annotation, check):
    tests = rows(f"    @{annotation} public void NAME() {{ {check}.assertEquals(SUM, Cart.total(COUNT)); }}")
    return f"package shop;\n\npublic class CartTest {{\n{tests}}}\n"


@dataclass
class Shop:
    source: str
    tests: str
    bulk: str
    files: dict

    @property
    def target(self):
        return f"{self.tests}::{self.bulk}"

    @property
    def line(self):
        """That of the test `bulk`."""
        lines = self.files[self.tests].lower().splitlines()
        return f"{self.tests}:{1 + next(at for at, line in enumerate(lines) if 'bulk' in line)}"


EXPECTS = rows("test('NAME', () => { expect(total(COUNT)).toBe(SUM) })")
ASSERTS = rows("it('NAME', () => { assert.strictEqual(total(COUNT), SUM) })")
GO_TESTS = 'package shop\n\nimport "testing"\n\n' + rows(
    'func Test_NAME(t *testing.T) { if got := Total(COUNT); got != SUM { t.Errorf("got %d, want SUM", got) } }'
)
RUST_TESTS = rows("    #[test] fn NAME() { assert_eq!(super::total(COUNT), SUM); }")
MAIN, TEST = "src/main/java/shop/Cart.java", "src/test/java/shop/CartTest.java"
SHOPS = {
    "vitest": Shop("src/cart.ts", "src/cart.test.ts", "bulk", {
        "package.json": package("vitest", '"type": "module", '),
        "vitest.config.ts": "import { defineConfig } from 'vitest/config'\nexport default defineConfig({ test: {} })\n",
        "src/cart.ts": TS,
        "src/cart.test.ts": "import { expect, test } from 'vitest'\nimport { total } from './cart'\n" + EXPECTS,
    }),
    "jest": Shop("cart.js", "cart.test.js", "bulk", {
        "package.json": package("jest --coverage"),
        "cart.js": JS + "module.exports = { total };\n",
        "cart.test.js": "const { total } = require('./cart')\n" + EXPECTS,
    }),
    "mocha": Shop("cart.js", "test/cart.js", "cart::bulk", {
        "package.json": package("mocha --reporter dot"),
        "cart.js": JS + "module.exports = { total };\n",
        "test/cart.js": "const assert = require('assert')\nconst { total } = require('../cart')\n"
        + f"describe('cart', () => {{\n{ASSERTS}}})\n",
    }),
    "node": Shop("cart.mjs", "cart.test.mjs", "bulk", {
        "package.json": package("node --test"),
        "cart.mjs": "export " + JS,
        "cart.test.mjs": "import assert from 'node:assert'\nimport { it } from 'node:test'\n"
        + "import { total } from './cart.mjs'\n" + ASSERTS,
    }),
    "go": Shop("cart.go", "cart_test.go", "Test_bulk", {"go.mod": GO_MOD, "cart.go": GO, "cart_test.go": GO_TESTS}),
    "cargo": Shop("src/lib.rs", "src/lib.rs", "tests::bulk", {
        "Cargo.toml": CRATE,
        "src/lib.rs": f"{RUST}\n#[cfg(test)]\nmod tests {{\n{RUST_TESTS}}}\n",
    }),
    "junit4": Shop(MAIN, TEST, "CartTest::bulk", {
        "pom.xml": JUNIT_4_POM, MAIN: JAVA, TEST: junit("org.junit.Test", "org.junit.Assert"),
    }),
    "junit5": Shop(MAIN, TEST, "CartTest::bulk", {
        "pom.xml": POM, MAIN: JAVA, TEST: junit("org.junit.jupiter.api.Test", "org.junit.jupiter.api.Assertions"),
    }),
}  # fmt: skip


def equip(project, files, packages=()):
    """Writes a project, and lets it find every toolchain and the packages that `tests/run` installed."""
    sysroot = subprocess.run(["rustc", "--print", "sysroot"], capture_output=True, text=True, check=True).stdout
    project.env |= {
        "PATH": f"{TOOLS}/toolchains/bin:{sysroot.strip()}/bin:{project.env['PATH']}",
        "JAVA_HOME": f"{TOOLS}/toolchains/lib/jvm",
        "MAVEN_OPTS": f"-Dmaven.repo.local={RUNNERS}/maven",
        "GRADLE_USER_HOME": f"{RUNNERS}/gradle",
        "GOMODCACHE": f"{RUNNERS}/go-modules",
        "GOCACHE": f"{RUNNERS}/go-cache",
        "GOTELEMETRY": "off",
    }
    project.write(files)
    if "package.json" in files:
        (project.root / "node_modules").mkdir(exist_ok=True)
        for name in ("vitest", "jest", "mocha", "typescript", "@cucumber", ".bin", *packages):
            os.symlink(RUNNERS / "node_modules" / name, project.root / "node_modules" / name)
    return project


def mended(project, *arguments):
    """The answer of a repair that had a warm worker and found the discount's limit."""
    answer = project.repair(*arguments)
    assert "count >= 10" in answer["patch"]["diff"], answer["patch"]["diff"]
    assert not [note for note in answer["notes"] if "fresh process" in note]
    return answer


def judged(project, path, old, new, *tests):
    """Each gate's verdict on a patch."""
    before = project.read(path)
    assert old in before
    patch = project.folder / "patch.diff"
    lines = [text.splitlines(keepends=True) for text in (before, before.replace(old, new, 1))]
    patch.write_text("".join(difflib.unified_diff(*lines, f"a/{path}", f"b/{path}")))
    return {gate["name"]: gate for gate in project.json("gate", "--patch", patch, *tests)["gates"]}
