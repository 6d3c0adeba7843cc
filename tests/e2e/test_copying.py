"""The copy is what runs, it is complete, and the real project is out of a test's reach."""

import os
import socket
import time

import pytest
from harness import BULK, CART, CART_TESTS, FIXED_CART, gate

FIX = ["if len(prices) >= 10:"]
BUILD = "[build-system]\nrequires = ['setuptools']\n[project]\nname = 'shop'\nversion = '1'\n"


def install(project, *options):
    project.sh(project.venv(), "-m", "pip", "install", "--no-build-isolation", "--no-index", *options, ".")


@pytest.mark.parametrize("level", ["bubblewrap", "landlock", "copy"])
@pytest.mark.parametrize("layout", ["", "[tool.setuptools]\npackages = ['cart']\npackage-dir = {cart = 'src/basket'}"])
def test_an_editable_install_runs_the_copy(project, level, layout):
    """setuptools uses a path for the first layout, and an import hook for the second."""
    package = "src/basket" if layout else "src/cart"
    project.write({"pyproject.toml": BUILD + layout, f"{package}/__init__.py": CART, "tests/test_cart.py": CART_TESTS})
    install(project, "-e")
    project.env["REGREEN_SANDBOX"] = level
    answer = project.repair(BULK)
    assert answer["patch"]["diff"].startswith(f"--- a/{package}/__init__.py") and answer["sandbox"].startswith(level)


def test_an_installed_copy_or_none_is_refused(project):
    project.write({"pyproject.toml": BUILD, "src/cart/__init__.py": CART, "tests/test_cart.py": CART_TESTS})
    assert "not on the import path" in project.refusal(BULK)
    install(project)
    assert "not from this project" in project.refusal(BULK)


def test_a_made_up_module_is_no_stray(sandboxed):
    conftest = "import sys, types\nsys.modules['made'] = made = types.ModuleType('made')\nmade.__file__ = '<made>'\n"
    sandboxed.with_cart().write({"conftest.py": conftest})
    assert sandboxed.added(BULK) == FIX


def test_a_path_dependency_outside_the_root_resolves(sandboxed):
    conftest = "import sys, pathlib\nsys.path.insert(0, str(pathlib.Path(__file__).parent / '../lib'))\n"
    sandboxed.with_cart().write({"../lib/rates.py": "", "conftest.py": conftest, "cart.py": "import rates\n" + CART})
    assert sandboxed.added(BULK) == FIX


def test_ignored_files_odd_links_sockets_and_modes(sandboxed):
    project = sandboxed.with_cart().write({".gitignore": "_version.py\n", "_version.py": "", "tool.sh": "#!/bin/sh\n"})
    project.write(
        {"tests/test_tool.py": "import os, _version\ndef test_tool():\n    assert os.system('./tool.sh') == 0\n"}
    )
    (project.root / "tool.sh").chmod(0o755)
    project.commit()
    (project.root / "dangling").symlink_to("nowhere")
    (project.root / "loop").symlink_to("loop")
    os.mkfifo(project.root / "pipe")
    assert gate(project.repair(BULK), "suite")["detail"] == "4 tests passed"


def test_a_patch_goes_to_the_real_file_and_never_through_a_link(cart):
    (cart.root / "cart.py").rename(cart.root / "real.py")
    (cart.root / "cart.py").symlink_to("real.py")
    cart.repair(BULK, "--apply")
    assert (cart.root / "cart.py").is_symlink() and cart.read("real.py") == FIXED_CART
    (cart.root / "cart.py").unlink()
    (cart.root / "cart.py").symlink_to(cart.write({"../outside.py": CART}).folder / "outside.py")
    cart.repair(BULK, "--apply", outcome="not_repaired")
    assert cart.read("../outside.py") == CART


def test_a_kept_tree_never_runs_stale_code(cart):
    for text, outcome in [(CART, "repaired"), (CART.replace("> 10", ">=10"), "already_green"), (CART, "repaired")]:
        cart.write({"cart.py": text})
        os.utime(cart.root / "cart.py", (1_700_000_000, 1_700_000_000))
        cart.repair(BULK, outcome=outcome)


def test_a_kept_tree_serves_every_sandbox_level(cart):
    cart.venv()
    for level in ["landlock", "bubblewrap", "copy"]:
        cart.env["REGREEN_SANDBOX"] = level
        assert cart.added(BULK) == FIX


def test_a_cache_inside_the_project_is_not_copied(cart):
    cart.env["XDG_CACHE_HOME"] = str(cart.root / ".cache")
    for _ in range(2):
        assert cart.text("repair").returncode == 0
    assert not list((cart.root / ".cache").glob("regreen/trees*/*/snapshot/.cache/regreen"))


def test_tests_cannot_write_to_the_project_or_home(sandboxed):
    (sandboxed.home / "precious").write_text("kept")
    tests = f"""
        import contextlib, pathlib
        def test_vandal():
            for path in ["~/precious", "{sandboxed.home}/precious", "{sandboxed.root}/notes.txt"]:
                with contextlib.suppress(OSError):
                    pathlib.Path(path).expanduser().write_text("lost")
        """
    sandboxed.with_cart().write({"notes.txt": "kept", "tests/test_vandal.py": tests}).repair(BULK)
    assert (sandboxed.home / "precious").read_text() == "kept"


def test_a_candidate_that_wipes_the_copy_does_not_spoil_the_others(sandboxed):
    code = """
        import shutil

        def size(name, keep):
            if keep == False:
                shutil.rmtree("data")
            with open("data/" + name) as file:
                return len(file.read()) + len(name)
        """
    tests = (
        "from store import size\ndef test_size():\n    assert size('a', True) == 3\n    assert size('bb', True) == 5\n"
    )
    sandboxed.write({"store.py": code, "test_store.py": tests, "data/a": "abc", "data/bb": "abcde"})
    assert sandboxed.added() == ["return len(file.read())"]


def test_the_network_is_closed_until_a_setting_opens_it(sandboxed):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = server.getsockname()
        sandboxed.write(
            {"test_net.py": f"import socket\ndef test_net():\n    socket.create_connection({address}).close()\n"}
        )
        assert "network = true" in " ".join(sandboxed.repair(outcome="not_repaired")["notes"])
        sandboxed.write({"regreen.toml": "network = true"}).repair(outcome="already_green")


def test_model_keys_do_not_reach_tests_and_settings_do(project):
    tests = "import os\ndef test_env():\n    assert 'OPENAI_API_KEY' not in os.environ and os.environ['MODE'] == 'x'\n"
    project.env["OPENAI_API_KEY"] = "secret"
    project.write({"test_env.py": tests, "regreen.toml": "[env]\nMODE = 'x'"}).repair(outcome="already_green")


def test_a_lone_file_in_home_copies_only_what_it_imports(sandboxed):
    project = sandboxed
    project.root = project.home
    project.write(
        {"cart.py": CART, "test_cart.py": CART_TESTS, "diary.py": "", "photos/a.txt": "", "test_other.py": "1/0"}
    )
    assert project.added("test_cart.py") == FIX
    copied = {path.name for path in (project.folder / "cache").rglob("*")}
    assert "cart.py" in copied and not copied & {"diary.py", "a.txt", "test_other.py"}
    assert "not a project" in project.refusal()


def test_a_repository_with_no_commit_works(cart):
    cart.git("init", "-q")
    assert cart.added() == FIX


@pytest.mark.parametrize(
    "content",
    [
        CART.replace("\n", "\r\n").encode(),
        CART.replace("\n", "\r\n", 2).encode(),
        b"\xef\xbb\xbf" + CART.encode(),
        b"# coding: latin-1\n# caf\xe9\n\n\n" + CART.encode(),
        CART.replace("    ", "\t").rstrip().encode(),
    ],
    ids=["crlf", "mixed", "bom", "latin-1", "tabs and no final newline"],
)
def test_every_byte_outside_the_edit_stays(cart, content):
    diff = cart.write({"cart.py": content}).repair(BULK, "--apply")["patch"]["diff"]
    assert (cart.root / "cart.py").read_bytes() == content.replace(b"> 10", b">= 10")
    cart.git("apply", "--reverse", input=diff.encode())
    assert (cart.root / "cart.py").read_bytes() == content


def test_new_lines_follow_their_neighbours(project):
    tests = "from stats import mean\ndef test_some():\n    assert mean([2, 4]) == 3\ndef test_none():\n    assert mean([]) == 0\n"
    project.write(
        {"my stats/stats.py": b"def mean(xs):\r\n\treturn sum(xs) / len(xs)", "my stats/test_stats.py": tests}
    )
    project.git("apply", input=project.offer()["patch"]["diff"].encode())
    expected = b"def mean(xs):\r\n\tif not xs:\r\n\t\treturn 0\r\n\treturn sum(xs) / len(xs)"
    assert (project.root / "my stats/stats.py").read_bytes() == expected


def test_the_users_bytecode_is_reused_only_where_it_is_known_to_be_fresh(cart):
    """Both files' bytecode looks fresh to Python, but one was edited after it was compiled."""
    cart.write({"cart.py": CART.replace("> 10", ">=10"), "rates.py": "RATE = 1\n"})
    cart.sh("python", "-m", "compileall", "-q", cart.root / "cart.py", cart.root / "rates.py")
    for compiled in (cart.root / "__pycache__").iterdir():
        os.utime(compiled, (time.time() + 60 * compiled.name.startswith("rates"),) * 2)
    state = (cart.root / "cart.py").stat()
    os.utime(cart.write({"cart.py": CART}).root / "cart.py", ns=(state.st_atime_ns, state.st_mtime_ns))
    assert cart.added(BULK) == ["if len(prices) >= 10:"]
    assert list((cart.folder / "cache").rglob("rates.*.pyc"))
