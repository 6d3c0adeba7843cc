"""Test scripts and runner settings in the shapes that public projects give them, around one small function.

A row lists the tests that its command takes, and those that it leaves out. Each is a file, or `file::name`.
Every test writes its id to the file in `SUITE_LOG`, if that is set, and fails once the discount is broken.
"""

import json
import posixpath
import re
from dataclasses import dataclass, field

from toolchains import CRATE, GO, GO_MOD, JS, RUST

LOG = "SUITE_LOG"


@dataclass
class Row:
    name: str
    command: str
    source: str
    files: dict
    takes: set
    programs: dict = field(default_factory=dict)
    """Executable files."""
    before: str = ""
    """A command that the user ran once."""
    env: dict = field(default_factory=dict)
    refused: str = ""
    """What the refusal must quote."""


def tests_of(entries, prefix=""):
    """The names of the tests in each file. One that the entry does not name is called after its file."""
    found = {}
    for entry in entries.split():
        file, _, name = entry.partition("::")
        found.setdefault(file, []).append(name or prefix + re.sub(r"\W+", "_", posixpath.splitext(file)[0]).strip("_"))
    return found


def ids(entries, prefix=""):
    return {f"{file}::{name}" for file, names in tests_of(entries, prefix).items() for name in names}


# JavaScript

# For each style of test: its function, and the module that has it unless it is a global.
STYLES = {
    "mocha": ("it", None),
    "tdd": ("test", None),
    "jest": ("test", None),
    "vitest": ("test", "vitest"),
    "node": ("test", "node:test"),
    "other": ("test", None),
}
LINTER = "#!/bin/sh\nexit 0\n"
OTHER_RUNNER = """\
#!/usr/bin/env node
globalThis.test = (name, body) => body();
for (const file of require('node:fs').globSync('PATTERN')) require(require('node:path').resolve(file));
"""


def js_tests(file, names, style, is_module, condition):
    function, home = STYLES[style]
    imports = {"assert": "node:assert", "fs": "node:fs"} | ({f"{{ {function} }}": home} if home else {})
    imports["{ total }"] = "./" + posixpath.relpath("src/cart.js", posixpath.dirname(file) or ".")
    line = "import {} from '{}';\n" if is_module else "const {} = require('{}');\n"
    tests = "".join(
        f"{function}('{name}', () => {{\n"
        f"  if (process.env.{LOG}) fs.appendFileSync(process.env.{LOG}, '{file}::{name}\\n');\n"
        "  assert.strictEqual(total(20), 90);\n});\n"
        for name in names
    )
    head = "".join(line.format(*pair) for pair in imports.items())
    return head + (
        f"if ({condition}) {{\n{tests}}} else {{\n  {function}.skip('unfit', () => {{}});\n}}\n" if condition else tests
    )


def npm(name, style, script, takes, leaves, *, scripts=(), manifest=(), files=(), styles=(), when=(), **more):
    """`when` gives the condition under which a file has tests, which shows whether the script's set-up took effect."""
    styles, manifest = dict(styles), dict(manifest)
    is_module = style == "vitest" or manifest.get("type") == "module"
    runners = {style.replace("tdd", "mocha"), *styles.values()} - {"node", "other"}
    package = {
        "name": "shop",
        "type": "module" if is_module else "commonjs",
        "scripts": ({"test": script} if script else {}) | dict(scripts),
        "devDependencies": dict.fromkeys(sorted(runners), "*"),
    }
    written = {
        "package.json": json.dumps(package | manifest, indent=2),
        "src/cart.js": "export " + JS if is_module else JS + "module.exports = { total };\n",
    }
    for file, names in tests_of(f"{takes} {leaves}").items():
        written[file] = js_tests(file, names, styles.get(file, style), is_module, dict(when).get(file))
    return Row(name, more.pop("command", "npm test"), "src/cart.js", written | dict(files), ids(takes), **more)


def members(**scripts):
    return {
        f"packages/{name}/package.json": json.dumps({"name": name, "version": "1.0.0", "scripts": {"test": script}})
        for name, script in scripts.items()
    }


def unknown(name, script, takes, leaves, runner, pattern, style="other", **more):
    programs = {f"node_modules/.bin/{runner}": OTHER_RUNNER.replace("PATTERN", pattern), "node_modules/.bin/xo": LINTER}
    return npm(name, style, script, takes, leaves, programs=programs, refused=script, **more)


ESLINT = {"tools/eslint": LINTER}
WORKSPACES = {"workspaces": ["packages/*"]}
MODULE = {"type": "module"}
IN_TEST_MODE = "process.env.SHOP_MODE === 'test'"
SET_MODE = "process.env.SHOP_MODE = 'test';\n"

MOCHA = [
    # express
    npm("mocha-folders-with-require-and-bail", "mocha",
        "mocha --require test/support/env --reporter spec --bail --check-leaks test/ test/acceptance/",
        "test/app.js test/router.js test/acceptance/auth.js", "test/fixtures/sample.js",
        files={"test/support/env.js": SET_MODE}, when={"test/router.js": IN_TEST_MODE}),
    # morgan
    npm("mocha-flags-only", "mocha", "mocha --check-leaks --reporter spec", "test/format.js test/tokens.js",
        "test/support/server.js"),
    # mongoose
    npm("mocha-shell-glob", "mocha", "mocha --exit ./test/*.test.js", "test/model.test.js test/query.test.js",
        "test/common.js test/docs/guide.test.js"),
    # sinon
    npm("mocha-quoted-glob", "mocha", 'mocha --recursive -R dot "test/**/*-test.js"',
        "test/spy-test.js test/util/core/walk-test.js", "test/helper.js"),
    # ical.js, for this row and the next
    npm("two-scripts-in-a-row", "mocha", "npm run unit && npm run api", "test/unit/sum.js test/api/order.js",
        "test/speed/load.js test/smoke.js", scripts={"unit": "mocha test/unit", "api": "mocha test/api"}),
    npm("mocha-ui-tdd", "tdd", "mocha --ui tdd test/*_test.js", "test/parse_test.js test/time_test.js", "test/helper.js"),
    npm("mocha-twice", "mocha", "mocha a && mocha b", "a/first.js b/second.js", "test/third.js"),
    npm("mocha-parallel", "mocha", "mocha --parallel --jobs 2 spec", "spec/first.js spec/second.js", "test/old.js"),
    npm("mocha-inverted-grep", "mocha", "mocha --grep slow --invert", "test/sum.js::quick test/tax.js",
        "test/sum.js::slow test/slow.js"),
    npm("mocha-settings-file", "mocha", "mocha", "spec/sum.spec.js spec/deep/tax.spec.js",
        "spec/wip/new.spec.js test/old.js",
        files={".mocharc.json": '{"spec": "spec/**/*.spec.js", "ignore": ["spec/wip/**"], "bail": true}'}),
    # node-memcached
    npm("files-from-find", "mocha", "mocha $(find test -name '*.test.js')", "test/get.test.js test/pool/set.test.js",
        "test/common.js"),
    # ws
    npm("nyc", "mocha", "nyc --reporter=lcov --reporter=text mocha --throw-deprecation test/*.test.js",
        "test/sender.test.js test/receiver.test.js", "test/socket.integration.js"),
    # yargs
    npm("c8-with-options-after-the-files", "mocha",
        "c8 mocha ./test/*.cjs --require ./test/setup/before.js --timeout=12000 --check-leaks",
        "test/usage.cjs test/command.cjs", "test/browser.js test/esm/shim.cjs",
        files={"test/setup/before.js": SET_MODE}, when={"test/usage.cjs": IN_TEST_MODE}),
    npm("pretest-and-posttest", "mocha", "mocha test/unit", "test/prices/list.js test/unit/sum.js test/after/pack.js",
        "test/smoke.js", scripts={"pretest": "mocha test/prices", "posttest": "mocha test/after"}),
    # yargs builds before its tests, and lints after them
    npm("pretest-builds-and-posttest-lints", "mocha", "mocha test/unit", "test/unit/sum.js test/unit/built.js",
        "test/smoke.js", scripts={"pretest": "node build.js", "posttest": "npm run lint", "lint": "tools/eslint ."},
        files={"build.js": "require('node:fs').writeFileSync('built.json', '{}');\n", ".gitignore": "built.json\n"},
        programs=ESLINT, when={"test/unit/built.js": "fs.existsSync('built.json')"}),
    # cors
    npm("lint-and-then-a-script", "mocha", "npm run lint && npm run test-ci", "spec/origin.js spec/headers.js",
        "test/old.js", scripts={"lint": "tools/eslint src", "test-ci": "mocha spec"}, programs=ESLINT),
    # ramda, for this row and the next
    npm("cross-env", "mocha", "cross-env SHOP_MODE=test mocha --reporter spec spec", "spec/add.js spec/map.js",
        "test/old.js", when={"spec/map.js": IN_TEST_MODE}),
    npm("npm-run-all", "mocha", "npm-run-all --parallel spec lint", "spec/add.js spec/map.js", "test/old.js",
        scripts={"spec": "mocha spec", "lint": "tools/eslint src"}, programs=ESLINT),
    npm("run-s-with-a-pattern", "mocha", "run-s test:*", "test/unit/sum.js test/api/order.js", "test/speed/load.js",
        scripts={"test:unit": "mocha test/unit", "test:api": "mocha test/api", "bench": "mocha test/speed"}),
    npm("arguments-for-another-script", "mocha", "npm run mocha -- --grep quick", "spec/sum.js::quick",
        "spec/sum.js::slow test/quick.js", scripts={"mocha": "mocha spec"}),
    npm("cd-first", "mocha", "cd sub && mocha", "sub/test/sum.js sub/test/tax.js", "test/old.js"),
    npm("shell-script", "mocha", "./scripts/test.sh", "test/unit/sum.js test/unit/mode.js", "test/smoke.js",
        programs={"scripts/test.sh": '#!/bin/sh\nset -e\nexport SHOP_MODE=test\nexec mocha test/unit "$@"\n'},
        when={"test/unit/mode.js": IN_TEST_MODE}),
]  # fmt: skip

JEST = [
    npm("jest-two-ignored-paths", "jest", "jest --testPathIgnorePatterns legacy e2e", "unit/sum.test.js",
        "legacy/old.test.js e2e/shop.test.js"),
    npm("jest-w-is-workers", "jest", "jest -w 4", "test/sum.test.js", "test/helper.js"),
    npm("jest-roots", "jest", "jest --roots src unit", "src/cart.test.js unit/sum.test.js", "e2e/shop.test.js"),
    npm("jest-coverage-glob", "jest", "jest unit --coverage --collectCoverageFrom 'src/**/*.js'", "unit/sum.test.js",
        "src/cart.test.js"),
    # Jest's manual on ECMAScript modules, for this row and the next
    npm("jest-with-node-options", "jest", "NODE_OPTIONS=--experimental-vm-modules jest", "test/sum.test.js",
        "test/helper.js", manifest=MODULE | {"jest": {"transform": {}}}),
    npm("jest-by-its-path", "jest", "node --experimental-vm-modules node_modules/jest/bin/jest.js unit",
        "unit/sum.test.js", "e2e/shop.test.js", manifest=MODULE | {"jest": {"transform": {}}}),
    # react-hook-form
    npm("jest-settings-elsewhere", "jest", "jest --config ./scripts/jest/jest.config.js", "src/checks/form.js",
        "e2e/shop.test.js",
        files={"scripts/jest/jest.config.js": "module.exports = { rootDir: '../..', testMatch: ['**/checks/*.js'] };\n"}),
    # dayjs
    npm("jest-again-in-another-zone", "jest", "TZ=Pacific/Auckland npm run test-tz && jest",
        "test/zone.test.js test/sum.test.js", "build/size.test.js", scripts={"test-tz": "jest test/zone.test"},
        manifest={"jest": {"roots": ["test"]}}, when={"test/zone.test.js": "process.env.TZ === 'Pacific/Auckland'"}),
]  # fmt: skip

VITEST_AND_NODE = [
    npm("vitest-bail", "vitest", "vitest run --bail 1", "test/sum.test.js::few test/sum.test.js::many", "test/helper.js"),
    npm("vitest-folder-and-exclusion", "vitest", "vitest run --dir unit --exclude '**/*.slow.test.js'",
        "unit/sum.test.js", "unit/load.slow.test.js e2e/shop.test.js"),
    # marked, for this row and the next
    npm("node-with-a-reporter", "node", "node --test --test-reporter=spec", "test/sum.js src/cart.test.js",
        "bench/load.js"),
    npm("node-in-two-scripts", "node", "npm run test:specs && npm run test:unit",
        "test/run-specs.js test/unit/lexer.test.js", "test/bench.js test/unit/utils.js",
        scripts={"test:specs": "node --test --test-reporter=spec test/run-specs.js",
                 "test:unit": "node --test --test-reporter=spec test/unit/*.test.js"}),
    # nodemailer
    npm("node-with-files-from-find", "node", "node --test --test-concurrency=1 $(find test -name '*-test.js')",
        "test/send-test.js test/smtp/pool-test.js", "test/fixtures/server.js"),
    npm("node-skip-pattern", "node", "node --test --test-skip-pattern slow", "test/sum.js::quick", "test/sum.js::slow"),
    npm("two-runners", "mocha", "mocha spec && node --test checks/*.js", "spec/sum.js checks/tax.js", "test/old.js",
        styles={"checks/tax.js": "node"}),
]  # fmt: skip

AROUND_THE_RUNNER = [
    # immer
    npm("jest-with-a-pattern-in-the-manifest", "jest", "jest", "__tests__/base.js __tests__/map.js",
        "__tests__/flow/types.js src/cart.test.js", manifest={"jest": {"testRegex": "/__tests__/[^/]*[jt]sx?$"}}),
    # rrule. To a shell, `**` is one folder
    npm("jest-with-a-glob-for-the-shell", "jest", "jest **/*.test.js", "test/rule.test.js", "test/deep/zone.test.js"),
    # ufo
    npm("pnpm-lints-and-then-vitest", "vitest", "pnpm lint && vitest run", "test/join.test.js", "test/fixture.js",
        scripts={"lint": "tools/eslint . && tools/eslint -c src test"},
        programs=ESLINT | {"node_modules/.bin/pnpm": '#!/bin/sh\nexec npm run "$@"\n'}),
    # egg
    npm("vitest-with-values-after-its-options", "vitest", "vitest run --bail 1 --retry 2 --testTimeout 20000",
        "test/app.test.js test/lib/core.test.js", "test/utils.js"),
    # supertest
    npm("a-linter-first-and-nyc-with-two-reporters", "mocha",
        "nyc --reporter=html --reporter=text mocha --exit --require assert --reporter spec --check-leaks",
        "test/agent.js", "test/fixtures/app.js", scripts={"pretest": "npm run lint", "lint": "tools/eslint src/**/*.js"},
        programs=ESLINT),
    # mustache.js
    npm("a-linter-as-the-pretest", "mocha", "mocha --reporter spec test/*-test.js", "test/parse-test.js",
        "test/render-test-browser.js", scripts={"pretest": "tools/eslint src/cart.js"}, programs=ESLINT),
    # chai
    npm("make", "mocha", "make test", "test/expect.js test/should.js", "test/bootstrap/karma.js",
        files={"Makefile": b".PHONY: test\ntest:\n\t@NODE_ENV=test ./node_modules/.bin/mocha --reporter dot test/*.js\n"}),
    # classnames
    npm("node-with-a-glob", "node", "node --test ./tests/*.js", "tests/index.js tests/bind.js", "test/old.js",
        manifest=MODULE),
    # humanize-duration
    npm("two-checks-before-nodes-own-search", "node", "node --test", "test/units.js", "tools/languages.js",
        scripts={"pretest": "npm run lint && npm run typecheck", "lint": "tools/eslint --check . && tools/eslint .",
                 "typecheck": "tools/eslint --noEmit"}, programs=ESLINT),
]  # fmt: skip

MONOREPOS = [
    npm("workspaces-from-the-root-script", "mocha", "npm test --workspaces",
        "packages/till/spec/sum.js packages/tax/rate.test.js", "packages/till/test/old.js examples/demo.test.js",
        manifest=WORKSPACES, files=members(till="mocha spec", tax="node --test"),
        styles={"packages/tax/rate.test.js": "node", "examples/demo.test.js": "node"}),
    npm("workspaces-without-a-root-script", "node", None, "packages/till/unit/sum.js packages/tax/rate.test.js",
        "packages/till/test/old.js examples/demo.test.js", command="npm test --workspaces", manifest=WORKSPACES,
        files=members(till="node --test unit/*.js", tax="node --test")),
    npm("workspaces-with-one-left-out", "node", None, "packages/till/test/sum.js", "packages/attic/test/old.js",
        command="npm test --workspaces", manifest={"workspaces": ["packages/*", "!packages/attic"]},
        files=members(till="node --test", attic="node --test")),
    npm("workspaces-and-the-roots-own-tests", "mocha", "mocha test",
        "test/whole.js packages/till/spec/sum.js packages/tax/test/rate.js", "packages/till/test/old.js",
        command="npm test --workspaces --include-workspace-root", manifest=WORKSPACES,
        files=members(till="mocha spec", tax="mocha")),
]  # fmt: skip

UNKNOWN = [
    # A new project of the Angular CLI
    unknown("ng", "ng test --watch=false", "src/app/cart.spec.js", "e2e/shop.js", "ng", "src/**/*.spec.js"),
    # chalk
    unknown("ava-behind-a-linter-and-c8", "xo && c8 ava", "test/level.js", "examples/demo.js", "ava", "test/*.js"),
    # cron-parser
    unknown("tap-behind-cross-env", "cross-env TZ=UTC tap ./test/*.js", "test/parser.js", "examples/demo.js", "tap",
            "test/*.js"),
    # passport
    unknown("vows-by-its-path", "NODE_PATH=lib node_modules/.bin/vows test/*-test.js", "test/index-test.js",
            "test/helper.js", "vows", "test/*-test.js"),
    # tough-cookie
    unknown("vows", "vows test/*_test.js", "test/api_test.js", "test/helper.js", "vows", "test/*_test.js"),
    # clsx
    unknown("tape-into-a-pipe", "tape -r assert test/*.js | xo", "test/index.js", "bench/index.js", "tape", "test/*.js"),
    # big.js
    npm("a-runner-of-the-projects-own", "other", "node ./test/every-test.js", "test/methods/abs.js", "perf/load.js",
        files={"test/every-test.js": OTHER_RUNNER.replace("PATTERN", "test/methods/*.js")},
        refused="node ./test/every-test.js"),
]  # fmt: skip


# Python

CART = "def total(count):\n    amount = count * 5\n    if count > 10:\n        amount = amount * 9 // 10\n    return amount\n"
NOTE = f"""\
import os


def note(test):
    if "{LOG}" in os.environ:
        with open(os.environ["{LOG}"], "a") as log:
            print(test, file=log)
"""


def py(name, settings, takes, leaves, **more):
    """A test with `slow` in its name has that mark."""
    files = {"cart.py": CART, "noting.py": NOTE, "conftest.py": ""}
    for file, names in tests_of(f"{takes} {leaves}", "test_").items():
        files[file] = "import pytest\nfrom cart import total\nfrom noting import note\n" + "".join(
            "\n\n" + "@pytest.mark.slow\n" * ("slow" in it)
            + f'def {it}():\n    note("{file}::{it}")\n    assert total(20) == 90\n'
            for it in names
        )  # fmt: skip
    return Row(name, "pytest", "cart.py", files | settings, ids(takes, "test_"), **more)


def ini(*lines):
    return {"pytest.ini": "\n".join(["[pytest]", "markers = slow", *lines, ""])}


def doctest(test):
    return f'"""\n>>> from cart import total\n>>> from noting import note\n>>> note("{test}")\n>>> total(20)\n90\n"""\n'


PYTEST = [
    # click
    py("pytest-testpaths", {"pyproject.toml": '[tool.pytest.ini_options]\ntestpaths = ["tests"]\nfilterwarnings = ["error"]\n'},
       "tests/test_sum.py tests/deep/test_tax.py", "examples/test_demo.py"),
    # requests
    py("pytest-doctest-modules",
       ini("addopts = --doctest-modules", "testpaths = tests")
       | {"tests/guide.py": doctest("tests/guide.py::guide"), "docs/tour.py": doctest("docs/tour.py::tour")},
       "tests/test_sum.py tests/guide.py::guide", "docs/tour.py::tour"),
    py("pytest-mark-and-first-failure", ini('addopts = -x -m "not slow"'),
       "tests/test_sum.py::test_few tests/test_sum.py::test_many", "tests/test_sum.py::test_slow"),
    py("pytest-keyword-in-tox-ini", {"tox.ini": '[pytest]\naddopts = -k "not network" --maxfail=1\n'},
       "tests/test_sum.py tests/test_tax.py", "tests/test_sum.py::test_over_network tests/test_network.py"),
    py("pytest-ignore-and-deselect-in-setup-cfg",
       {"setup.cfg": "[tool:pytest]\naddopts = --ignore tests/e2e --ignore-glob=*_old.py --deselect tests/test_sum.py::test_wip\n"},
       "tests/test_sum.py", "tests/e2e/test_shop.py tests/test_sum_old.py tests/test_sum.py::test_wip"),
    # pytest's manual on changing discovery, for this row and the next
    py("pytest-other-names", ini("python_files = check_*.py", "python_functions = *_check", "norecursedirs = attic"),
       "checks/check_sum.py::few_check", "checks/check_sum.py::test_few tests/test_sum.py attic/check_old.py::old_check"),
    py("pytest-collect-ignore",
       ini() | {"conftest.py": 'collect_ignore = ["tests/test_old.py"]\ncollect_ignore_glob = ["*_py2.py"]\n'},
       "tests/test_sum.py", "tests/test_old.py tests/test_sum_py2.py"),
    # dask
    py("pytest-skips-without-an-option", ini() | {"conftest.py": """\
        import pytest

        def pytest_addoption(parser):
            parser.addoption("--runslow", action="store_true")

        def pytest_runtest_setup(item):
            if item.get_closest_marker("slow") and not item.config.getoption("--runslow"):
                pytest.skip("only with --runslow")
        """}, "tests/test_sum.py", "tests/test_sum.py::test_slow"),
    py("pytest-options-in-the-environment", ini(), "tests/test_sum.py", "tests/test_sum.py::test_slow",
       env={"PYTEST_ADDOPTS": '-m "not slow"'}),
]  # fmt: skip


# Go and Rust

GO_TEST = """
func NAME(t *testing.T) {
	if log, err := os.OpenFile(os.Getenv("LOG"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		defer log.Close()
		log.WriteString("FILE::NAME\\n")
	}
	if got := shop.Total(20); got != 90 {
		t.Errorf("got %d, want 90", got)
	}
}
""".replace("LOG", LOG)


def go(name, takes, leaves, tags, files=(), **more):
    written = {"go.mod": GO_MOD, "cart.go": GO}
    for file, names in tests_of(f"{takes} {leaves}", "Test_").items():
        head = f"//go:build {tags[file]}\n\n" if file in tags else ""
        head += 'package shop_test\n\nimport (\n\t"os"\n\t"testing"\n\n\t"example.com/shop"\n)\n'
        written[file] = head + "".join(GO_TEST.replace("NAME", it).replace("FILE", file) for it in names)
    return Row(name, "go test ./...", "cart.go", written | dict(files), ids(takes, "Test_"), **more)


RUST_TEST = """
#[test]
fn NAME() {
    use std::io::Write;
    if let Ok(path) = std::env::var("LOG") {
        let mut log = std::fs::File::options().create(true).append(true).open(path).unwrap();
        log.write_all(b"FILE::NAME\\n").unwrap();
    }
    assert_eq!(shop::total(20), 90);
}
""".replace("LOG", LOG)


def cargo(name, takes, leaves, manifests, source="src/lib.rs"):
    """A test with `slow` in its name is ignored."""
    files = {source: RUST}
    for file, names in tests_of(f"{takes} {leaves}").items():
        files[file] = "".join(
            "#[ignore]" * ("slow" in it) + RUST_TEST.replace("NAME", it).replace("FILE", file) for it in names
        )
    return Row(name, "cargo test", source, files | manifests, ids(takes))


def crate(name, shop):
    return CRATE.replace("shop", name) + f'\n[dependencies]\nshop = {{ path = "{shop}" }}\n'


COMPILED = [
    go("go-tags-and-folders-that-are-passed-over", "cart_test.go till/till_test.go",
       "db_test.go testdata/sample_test.go _attic/old_test.go tools/tools_test.go", {"db_test.go": "integration"},
       files={"tools/go.mod": "module example.com/tools\n\ngo 1.22\n\nrequire example.com/shop v0.0.0\n\nreplace example.com/shop => ../\n"}),
    go("go-tags-from-go-env", "cart_test.go unit_test.go", "db_test.go other_test.go",
       {"unit_test.go": "unit", "db_test.go": "integration", "other_test.go": "!unit"},
       before="go env -w GOFLAGS=-tags=unit"),
    # ripgrep
    cargo("cargo-listed-targets", "tests/all.rs::few tests/all.rs::many", "tests/all.rs::slow tests/loose.rs",
          {"Cargo.toml": CRATE + 'autotests = false\n\n[[test]]\nname = "integration"\npath = "tests/all.rs"\n'}),
    cargo("cargo-virtual-workspace", "shop/tests/sum.rs till/tests/pay.rs", "fuzz/tests/wild.rs",
          {"Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["shop", "till"]\nexclude = ["fuzz"]\n',
           "shop/Cargo.toml": CRATE, "till/Cargo.toml": crate("till", "../shop"), "till/src/lib.rs": "",
           "fuzz/Cargo.toml": crate("fuzz", "../shop"), "fuzz/src/lib.rs": ""}, source="shop/src/lib.rs"),
]  # fmt: skip

ROWS = MOCHA + JEST + VITEST_AND_NODE + AROUND_THE_RUNNER + MONOREPOS + UNKNOWN + PYTEST + COMPILED
