"""The suite that regreen gates on is the one that the user's own command runs."""

import json
import shutil

import pytest
from harness import CART, CART_TESTS, FIXED_CART
from scripts import LOG, ROWS
from toolchains import RUNNERS, equip


def install(project, row):
    equip(project, row.files).env.update(row.env)
    modules = project.root / "node_modules"
    if modules.exists():
        for name in ("c8", "cross-env", "npm-run-all", "nyc"):
            (modules / name).symlink_to(RUNNERS / "node_modules" / name)
        # The project gets a folder of its own, since a row may put a program there.
        (modules / ".bin").unlink()
        (modules / ".bin").mkdir()
        for name in ("c8", "cross-env", "jest", "mocha", "npm-run-all", "nyc", "run-s", "vitest"):
            (modules / ".bin" / name).symlink_to((RUNNERS / "node_modules/.bin" / name).readlink())
        project.env["npm_config_update_notifier"] = "false"
    project.write(row.programs)
    for name in row.programs:
        (project.root / name).chmod(0o755)
    if row.before:
        project.sh("sh", "-c", row.before)


def run_by_the_user(project, row):
    """In a copy, so that regreen finds nothing that the command has built."""
    copy, log = project.folder / "copy", project.folder / "ran.log"
    shutil.copytree(project.root, copy, symlinks=True)
    done = project.sh("sh", "-c", row.command, cwd=copy, env={**project.env, LOG: str(log)}, check=False, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return set(log.read_text().splitlines())


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_the_red_tests_are_those_of_the_users_command(project, row):
    install(project, row)
    ran = run_by_the_user(project, row)
    assert ran == row.takes, "the row is wrong about its own command"

    project.write({row.source: project.read(row.source).replace("count * 5", "count * 6")})
    answer = project.json("locate")
    if row.refused:
        assert answer["outcome"] == "error" and row.refused in answer["message"], json.dumps(answer, indent=1)
    else:
        assert answer["outcome"] == "located", answer["message"]
        assert set(answer["targets"]) == ran


def test_at_the_top_of_a_backend_and_a_frontend_the_red_one_is_repaired_applied_and_undone(project):
    settings = "[tool.pytest.ini_options]\npythonpath = ['.']\n"
    backend = {"pyproject.toml": settings, "cart.py": FIXED_CART, "tests/test_cart.py": CART_TESTS}
    project.write({f"{name}/{path}": text for name in ("admin", "backend") for path, text in backend.items()}).commit()
    assert project.json("repair")["outcome"] == "already_green" and project.json("doctor")["ready"]
    answer = project.write({"backend/cart.py": CART}).repair()
    assert answer["root"] == str(project.root / "backend")
    assert "several projects" in project.json("case", "list")["message"]
    assert project.json("locate")["suspects"][0]["file"] == "cart.py"
    project.text("apply")
    assert project.read("backend/cart.py") == FIXED_CART
    project.text("undo")
    assert project.read("backend/cart.py") == CART
