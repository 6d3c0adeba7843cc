"""A slow test is held half-way, or its runs are shared, and it gives the same patch."""

import json
import re
from textwrap import dedent

from harness import CART, added_lines
from toolchains import SHOPS, equip

FIX = ["if len(prices) >= 10:"]
TESTS = """
import time

import pytest
from cart import total


@pytest.fixture
def shop(tmp_path):
    time.sleep(0.2)
    return SET_UP


def test_bulk(shop):
    BODY
    assert total([5] * 10) == 45
    assert total([5] * 9) == 45
    assert total([5] * 20) == 90
"""


def with_a_fixture(project, set_up, body):
    tests = TESTS.replace("SET_UP", set_up).replace("BODY", body)
    return project.write({"pyproject.toml": "", "cart.py": CART, "tests/test_cart.py": tests})


def test_the_set_up_runs_once_for_many_candidates(project):
    # The test would fail in another way from its fortieth set-up on.
    counted = "print(file=open('/tmp/set-ups', 'a')) or len(open('/tmp/set-ups').read())"
    with_a_fixture(project, counted, "assert shop < 40")
    project.write({"tests/test_cart.py": project.read("tests/test_cart.py").replace("== 45", "== 4711", 1)})
    answer = project.repair("--jobs", "1", "--budget", "12", "--no-spec", outcome="not_repaired")
    assert answer["stats"]["candidates_tried"] > 80 and answer["notes"] == []


def test_a_function_that_the_set_up_calls_is_still_mended(project):
    with_a_fixture(project, "total([5] * 10)", "assert shop == 45")
    assert added_lines(project.offer("--no-spec")) == FIX


def test_what_one_candidate_writes_does_not_fail_the_next(project):
    body = "(shop / 'once').mkdir(exist_ok=True); assert (shop / 'a').touch(exist_ok=False) or total([5] * 10) == 45"
    with_a_fixture(project, "tmp_path", body)
    assert added_lines(project.offer("--no-spec")) == FIX


def test_what_a_test_does_before_the_function_runs_once(project):
    # The test would fail in another way from the fortieth run of its first line on.
    mark = "print(file=open('/tmp/runs', 'a')); assert len(open('/tmp/runs').read()) < 40"
    body = f"{mark}\n    price = total([5] * 10)"
    with_a_fixture(project, "None", body + "\n    assert price == 4711")
    answer = project.repair("--jobs", "1", "--budget", "12", "--no-spec", outcome="not_repaired")
    assert answer["stats"]["candidates_tried"] > 80 and answer["notes"] == []


def test_the_right_condition_departs_from_those_that_share_its_run(project):
    code = "def first(queue, limit):\n    if len(queue) > limit:\n        return queue[0]\n    return queue.pop()\n"
    tests = """
        import time

        from lib import first


        def test_first():
            time.sleep(0.1)
            queue = [1, 2, 3]
            assert first(queue, 3) == 1 and queue == [1, 2, 3]
            assert first(queue, 2) == 1
            assert first(queue, 4) == 3 and queue == [1, 2]
    """
    project.write({"pyproject.toml": "", "lib.py": code, "test_lib.py": dedent(tests)})
    assert added_lines(project.offer("--no-spec")) == ["if len(queue) >= limit:"]


def test_candidates_share_runs_in_javascript_and_the_right_one_departs(project):
    code = """
        exports.first = function (queue, limit) {
          if (queue.length > limit) {
            return queue[0]
          }
          return queue.pop()
        }
    """
    tests = """
        const assert = require('node:assert')
        const { test } = require('node:test')
        const { first } = require('./lib.cjs')

        test('first', async () => {
          await new Promise((resolve) => setTimeout(resolve, 10))
          const queue = [1, 2, 3]
          assert.deepEqual([first(queue, 3), queue.length], [1, 3])
          assert.equal(first(queue, 2), 1)
          assert.deepEqual([first(queue, 4), queue], [3, [1, 2]])
        })
    """
    files = {
        "package.json": SHOPS["node"].files["package.json"],
        "lib.cjs": dedent(code),
        "lib.test.cjs": dedent(tests),
    }
    equip(project, files).env["REGREEN_LOG"] = "1"
    done = project.text("repair", "--json", "--no-spec")
    answer = json.loads(done.stdout)
    assert "+  if (queue.length >= limit) {" in (answer["patch"] or answer["guesses"][0])["diff"]
    assert max(map(int, re.findall(r"(\d+) candidates shared a run", done.stderr))) >= 4
