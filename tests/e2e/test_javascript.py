"""JavaScript and TypeScript: names made at run time, configuration, workspaces and types."""

import os
import shutil
from pathlib import Path

import pytest
from harness import TOOLS
from toolchains import ASSERTS, JS, SHOPS, TS, equip, judged, mended, package

TABLE = """\
describe.each([[9, 45], [10, 45], [20, 90]])('%d items', (count, sum) => {
  let paid
  beforeEach(async () => { paid = await Promise.resolve(total(count)) })
  test('cost the right sum', () => { expect(paid).toBe(sum) })
})
"""


@pytest.mark.parametrize("runner", ["jest", "vitest"])
def test_every_row_of_a_table_is_found_from_the_line_of_its_test(project, runner):
    shop = SHOPS[runner]
    head = "import { beforeEach, describe, expect, test } from 'vitest'; import { total } from './cart'\n"
    tests = (head if runner == "vitest" else "const { total } = require('./cart')\n") + TABLE
    answer = mended(equip(project, {**shop.files, shop.tests: tests}), f"{shop.tests}:5")
    assert answer["targets"] == [f"{shop.tests}::10 items::cost the right sum"]
    assert "3 tests passed in a fresh process" in str(answer["gates"])


def test_a_subtest_of_node_is_a_target(project):
    shop = SHOPS["node"]
    head = shop.files[shop.tests].replace(ASSERTS, "")
    tests = head + "it('cart', async (t) => {\n" + ASSERTS.replace("it(", "await t.test(") + "})\n"
    answer = mended(equip(project, {**shop.files, shop.tests: tests}), f"{shop.tests}::cart::bulk")
    assert answer["targets"] == [f"{shop.tests}::cart::bulk"]


def test_mochas_own_list_of_specs_is_the_suite(project):
    shop = SHOPS["mocha"]
    files = {name.replace("test/cart", "spec/cart.spec"): text for name, text in shop.files.items()}
    files |= {".mocharc.json": '{"spec": "spec/*.spec.js", "bail": true}', "spec/more.spec.js": "it('more', () => {})"}
    assert "4 tests passed" in str(mended(equip(project, files), "spec/cart.spec.js")["gates"])


def test_a_variant_sees_the_imports_that_vitest_renames(project):
    shop = SHOPS["vitest"]
    source = "import { PRICE, type Count } from './price'\n" + TS.replace("* 5", "* PRICE").replace(
        "count: number", "count: Count"
    )
    files = {**shop.files, shop.source: source, "src/price.ts": "export const PRICE = 5\nexport type Count = number\n"}
    assert mended(equip(project, files), shop.line)["suspects"][0]["file"] == shop.source


def test_a_patch_may_add_no_type_error_and_need_not_mend_an_old_one(project):
    shop = SHOPS["vitest"]
    config = '{"compilerOptions": {"strict": true}, "files": ["src/cart.ts"]}'
    equip(project, {**shop.files, "tsconfig.json": config, shop.source: TS + "export const old: string = 1\n"})
    assert judged(project, shop.source, "> 10", ">= 10")["compile"]["status"] == "passed"
    verdict = judged(project, shop.source, "> 10", ">= '10'")["compile"]
    assert verdict["status"] == "failed"
    assert "TS2365" in verdict["detail"]


def test_a_member_of_a_workspace_is_tested_against_the_patched_copy_of_its_sibling(project):
    tests = SHOPS["node"].files["cart.test.mjs"].replace("./cart.mjs", "cart")
    equip(
        project,
        {
            "package.json": '{"workspaces": ["packages/*"]}',
            "packages/cart/package.json": '{"name": "cart", "main": "index.mjs"}',
            "packages/cart/index.mjs": "export " + JS,
            "packages/till/package.json": package("node --test", '"dependencies": {"cart": "*"}, '),
            "packages/till/till.test.mjs": tests,
        },
    )
    os.symlink("../packages/cart", project.root / "node_modules/cart")
    answer = mended(project, "packages/till/till.test.mjs")
    assert answer["patch"]["diff"].startswith("--- a/packages/cart/index.mjs")
    project.env["REGREEN_SANDBOX"] = "landlock"
    assert "not the patched copy" in project.refusal("packages/till/till.test.mjs")


def test_a_runner_that_is_not_installed_is_named(project):
    equip(project, {}).write(SHOPS["jest"].files)
    assert "jest is not installed" in project.refusal()


def test_the_build_before_the_tests_runs_in_the_copy_and_the_patch_goes_to_the_source(project):
    scripts = '"pretest": "npm run build && npm run lint", "build": "tsc -p .", "lint": "exit 1"'
    files = {
        "package.json": package("node --test cart.test.mjs", '"type": "module", ').replace(
            '"test"', f'{scripts}, "test"'
        ),
        "tsconfig.json": '{"compilerOptions": {"outDir": "lib", "rootDir": "src", "module": "nodenext"}, "include": ["src"]}',
        ".gitignore": "lib\nnode_modules\n",
        "src/cart.ts": TS,
        "lib/cart.js": "export " + JS,
        "cart.test.mjs": SHOPS["node"].files["cart.test.mjs"].replace("./cart.mjs", "./lib/cart.js"),
    }
    answer = mended(equip(project, files), "cart.test.mjs")
    assert answer["patch"]["diff"].startswith("--- a/src/cart.ts")
    assert project.read("lib/cart.js") == files["lib/cart.js"]


FEATURE = """\
Feature: Discount
  Scenario Outline: Sums
    Then <count> items cost <sum>
    Examples:
      | count | sum |
      | 9     | 45  |
      | 10    | 45  |
      | 20    | 90  |
"""
STEPS = """\
const { Then } = require('@cucumber/cucumber')
const { total } = require('../../cart')
Then('{int} items cost {int}', (count, sum) => { require('assert').equal(total(count), sum) })
"""


def test_a_scenario_of_cucumber_is_a_target_beside_the_unit_tests_and_its_steps_are_protected(project):
    unit = "it('is free', () => { require('assert').equal(require('../cart').total(0), 0) })"
    files = {"test/cart.js": unit, "features/cart.feature": FEATURE, "features/steps/cart.js": STEPS}
    answer = mended(equip(project, {**SHOPS["mocha"].files, **files}), "features/cart.feature:3")
    assert answer["targets"] == ["features/cart.feature::Sums[2]"]
    assert "4 tests passed" in str(answer["gates"])
    gates = judged(project, "features/steps/cart.js", "total(count)", "sum", "features/cart.feature")
    assert gates["scope"]["status"] == "failed"


def install_node(project, version):
    """A Node.js in home that claims this version, and tells the tests so."""
    program = project.home / f"node-{version}/bin/node"
    program.parent.mkdir(parents=True)
    claim = f'[ "$1" = --version ] && exec echo v{version}'
    program.write_text(f'#!/bin/sh\n{claim}\nOWN_NODE={version} exec {TOOLS}/programs/bin/node "$@"\n')
    program.chmod(0o755)


@pytest.mark.parametrize(
    ("pin", "version"),
    [
        ({".nvmrc": "v20\r\n"}, "20.11.0"),
        ({".nvmrc": "lts/*\n"}, "20.11.0"),
        ({".node-version": "20.11"}, "20.11.0"),
        ({".tool-versions": "python 3.12\nnodejs 20.11.0\n"}, "20.11.0"),
        ({"package.json": package("node --test", '"volta": {"node": "20.11.0"}, ')}, "20.11.0"),
        ({".nvmrc": "20", "regreen.toml": 'node = "~/node-22.0.0"'}, "22.0.0"),
    ],
)
def test_the_node_that_the_project_asks_for_is_used(project, pin, version):
    shop = SHOPS["node"]
    check = f"assert.strictEqual(process.env.OWN_NODE, '{version}')\n"
    equip(project, {**shop.files, **pin, shop.tests: shop.files[shop.tests] + check})
    for it in ("20.11.0", "22.0.0"):
        install_node(project, it)
    project.env["SHELL"] = "/bin/bash"
    project.write({"../home/.bash_profile": 'echo Hello\nnvm() { PATH="$HOME/node-20.11.0/bin:$PATH"; }\n'})
    assert f"node-{version}" in mended(project, shop.target)["runner"]


def test_a_shim_is_seen_through_and_a_missing_node_is_named(project):
    equip(project, SHOPS["node"].files)
    shims = project.home / ".volta/bin"
    shims.mkdir(parents=True)
    (shims / "volta-shim").write_text(f'#!/bin/sh\n[ "${{0##*/}}" = node ] && exec {TOOLS}/programs/bin/node "$@"\n')
    (shims / "volta-shim").chmod(0o755)
    (shims / "node").symlink_to("volta-shim")
    os.symlink(shutil.which("bwrap", path=project.env["PATH"]), shims / "bwrap")
    project.env["PATH"] = str(shims)
    mended(project, SHOPS["node"].target)
    (shims / "node").unlink()
    assert "not on PATH, and your shell finds none" in project.refusal()
    assert "Correct `node`" in project.write({"regreen.toml": 'node = "gone"'}).refusal()


@pytest.mark.parametrize("runner", ["jest", "mocha"])
def test_a_title_with_odd_signs_that_begins_another_and_is_in_two_suites(project, runner):
    shop = SHOPS[runner]
    head = (
        f"const assert = require('assert'); const {{ total }} = require('{'../' if runner == 'mocha' else './'}cart')"
    )
    tests = f"""{head}
        describe('cart', () => {{
          it('parses a.b (v2)', () => {{ assert.strictEqual(total(10), 45) }})
          it('parses a.b (v2) too', () => {{ assert.fail() }})
          it('others', () => {{ assert.deepStrictEqual([total(9), total(20)], [45, 90]) }})
        }})
        describe('till', () => {{ it('parses a.b (v2)', () => {{ assert.fail() }}) }})
        """
    answer = mended(equip(project, {**shop.files, shop.tests: tests}), f"{shop.tests}:3")
    assert answer["targets"] == [f"{shop.tests}::cart::parses a.b (v2)"]


def test_a_file_dependency_outside_the_root_resolves(project):
    shop = SHOPS["node"]
    (project.folder / "prices").mkdir()
    (project.folder / "prices/package.json").write_text('{"name": "prices", "main": "index.mjs"}')
    (project.folder / "prices/index.mjs").write_text("export const PRICE = 5\n")
    source = "import { PRICE } from 'prices'\n" + shop.files[shop.source].replace("* 5", "* PRICE")
    manifest = package("node --test", '"dependencies": {"prices": "file:../prices"}, ')
    equip(project, {**shop.files, shop.source: source, "package.json": manifest})
    os.symlink("../../prices", project.root / "node_modules/prices")
    mended(project, shop.target)


def test_tests_with_new_titles_in_each_run_are_counted_and_none_may_go(project):
    shop = SHOPS["mocha"]
    fuzz = """const { total } = require('../cart')
describe('fuzz', () => { for (let n = 0; n < total(1); n++) it(`takes ${Math.random()}`, () => {}) })
describe('named', () => { it(`two cost ${total(2)}`, () => {}) })
"""
    mended(equip(project, {**shop.files, "test/fuzz.js": fuzz}), shop.tests)
    for cheat in ["count == 1) return 4; if (count >= 10", "count == 2) return 11; if (count >= 10"]:
        assert "no longer collected" in str(judged(project, "cart.js", "count > 10", cheat))


SKIPPING = """
const { followATest, trackTimers } = require(process.argv[1])
trackTimers()
const sleep = (millis) => new Promise((wake) => setTimeout(wake, millis))
const [waits, began, said] = [followATest(), Date.now(), []]
waits.skip()
clearTimeout(setTimeout(() => said.push('cleared'), 2000))
const server = require('node:net').createServer().listen(0, '127.0.0.1')
require('node:timers/promises').setTimeout(50).then(() => server.close(() => said.push('input')))
setTimeout(() => said.push('late'), 4000)
setTimeout(() => said.push('early'), 3000)
;(async () => {
  for (let round = 0; round < 100; round++) await sleep(4000)
  console.log(said.join(), Date.now() - began >= 400_000)
  waits.end()
})()
"""


def test_skipped_waits_keep_their_order_move_the_clock_and_yield_to_input(project):
    waits = Path(__file__).parents[2] / "server/backends/src/node/runtime/waits.cjs"
    assert project.sh("node", "-e", SKIPPING, waits, text=True).stdout == "input,early,late true\n"
