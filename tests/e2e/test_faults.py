"""Kills, a full disk, folders that cannot be written, and a project that changes under a repair."""

import json
import random
import shlex

import pytest
from faults import KILLS, survives
from harness import BULK, CART, FIXED_CART, REGREEN

FIX = ["if len(prices) >= 10:"]
WAITING = {"tests/test_wait.py": "import time\ndef test_wait():\n    time.sleep(1)\n"}


def with_mounts(project, script):
    """Runs a script where it may mount, and gives the JSON objects that it prints."""
    done = project.sh("unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script, check=False, text=True)
    text, answers = done.stdout.strip(), []
    while text:
        answer, end = json.JSONDecoder().raw_decode(text)
        answers, text = [*answers, answer], text[end:].strip()
    assert answers, done.stderr
    return answers


def repair(*flags):
    return shlex.join([REGREEN, "repair", BULK, "--json", "--budget", "10", *flags])


@pytest.mark.parametrize("kill", KILLS)
def test_a_kill_at_any_moment_leaves_no_trace_and_the_next_run_works(cart, kill):
    rng = random.Random(kill.__name__)
    for _ in range(3):
        survives(cart, kill, rng.uniform(0, 1.2), rng)
    assert cart.added(BULK) == FIX


@pytest.mark.parametrize("kilobytes", [16, 420, 1600])
def test_a_full_cache_is_named_or_outlasted_and_the_next_run_works(cart, kilobytes):
    cache, before = cart.env["XDG_CACHE_HOME"], cart.contents()
    script = f"""
        mkdir {cache} && mount -t tmpfs -o size={kilobytes}k none {cache} && {repair()}
        mount -o remount,size=100m {cache} && {repair()}
        """
    full, freed = with_mounts(cart, script)
    assert full["outcome"] == "repaired" or "Free some disk space" in full["message"], full
    assert freed["outcome"] == "repaired" and cart.contents() == before


def test_a_full_disk_leaves_the_source_whole(cart):
    copy = cart.folder / "small"
    script = f"""
        mkdir {copy} && mount -t tmpfs -o size=64k none {copy} && cp -R . {copy} && cd {copy}
        head -c 100000 /dev/zero >tests/filler; {repair("--apply")}
        rm tests/filler; diff -r . {cart.root} && echo '{{"is_whole": true}}'
        """
    answer, after = with_mounts(cart, script)
    assert answer["outcome"] == "error" and "Free some disk space" in answer["message"] and answer["patch"]
    assert after == {"is_whole": True}


@pytest.mark.parametrize("mount", ["-t tmpfs -o ro", "-t tmpfs -o size=4k"])
def test_a_state_folder_that_cannot_be_written_costs_a_note(cart, mount):
    state = cart.env["XDG_STATE_HOME"]
    [answer] = with_mounts(cart, f"mkdir {state} && mount {mount} none {state} && {repair()}")
    assert answer["outcome"] == "repaired" and "will not be remembered" in " ".join(answer["notes"])


def test_a_read_only_cache_is_named_with_the_way_out(cart):
    cart.repair(BULK)
    cache = cart.env["XDG_CACHE_HOME"]
    [answer] = with_mounts(cart, f"mount -o bind,ro {cache} {cache} && {repair()}")
    assert answer["outcome"] == "error" and cache in answer["message"] and "XDG_CACHE_HOME" in answer["message"]
    assert cart.added(BULK) == FIX


def test_a_cache_whose_files_are_all_damaged_is_mended(cart):
    cart.repair(BULK)
    for path in (cart.folder / "cache").rglob("*"):
        if path.is_file() and not path.is_symlink():
            path.write_bytes(bytes(path.stat().st_size))
    assert cart.added(BULK) == FIX


@pytest.mark.parametrize(
    "theirs", [{"cart.py": CART.replace("0.9", "0.8")}, {"tests/test_cart.py": "def test_bulk(): pass\n"}]
)
def test_nothing_is_applied_to_a_branch_that_was_not_tested(cart, theirs):
    cart.write(WAITING).commit()
    cart.git("switch", "-qc", "other")
    cart.write(theirs).commit()
    cart.git("switch", "-q", "-")
    running = cart.start("repair", BULK, "--apply", "--json")
    cart.wait_for_a_test_process()
    cart.git("switch", "-q", "other")
    answer = json.loads(running.communicate()[0])
    assert answer["outcome"] == "error" and "changed during the repair" in answer["message"]
    assert not cart.git("status", "--porcelain").stdout
    cart.git("switch", "-q", "-")
    assert cart.added(BULK) == FIX


def test_of_two_repairs_at_once_that_both_apply_the_file_is_written_once(cart):
    both = [cart.start("repair", BULK, "--apply", "--json") for _ in range(2)]
    answers = [json.loads(running.communicate()[0]) for running in both]
    assert [answer.get("applied") for answer in answers].count(True) == 1 and cart.read("cart.py") == FIXED_CART
    assert cart.text("undo").returncode == 0 and cart.read("cart.py") == CART
