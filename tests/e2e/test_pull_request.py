"""`repair --branch` and `--report`."""

import json

from harness import BULK, CART, CART_TESTS, FIXED_CART, python


def git(project, *arguments):
    return project.git(*arguments, text=True).stdout.strip()


def state(project):
    return [git(project, *it) for it in (["status", "--porcelain"], ["diff", "--cached"], ["rev-parse", "HEAD"])]


def test_the_branch_has_the_patch_alone_and_the_work_tree_and_index_stay(cart):
    cart.write({"notes.txt": "a", "other.py": ""}).commit()
    cart.write({"notes.txt": "b", "other.py": "a = 1", "private.txt": "c"}).git("add", "notes.txt")
    before, result = state(cart), cart.repair("--branch", "fix/bulk")
    assert state(cart) == before and result["branch"] == {
        "name": "fix/bulk",
        "commit": git(cart, "rev-parse", "fix/bulk"),
        "carried": [],
    }
    assert (
        git(cart, "diff", "--name-only", "HEAD", "fix/bulk") == "cart.py"
        and git(cart, "rev-parse", "fix/bulk^") == before[2]
    )
    assert git(cart, "show", "fix/bulk:cart.py") == FIXED_CART.strip()


def test_an_uncommitted_test_and_upgrade_go_in_a_commit_before_it_and_a_clone_is_green(cart):
    cart.write({"tests/test_cart.py": "", "requirements.txt": "pad==1.0\n"}).commit()
    cart.write({"tests/test_cart.py": CART_TESTS, "requirements.txt": "pad==2.0\n"})
    assert cart.repair("--branch", "fix")["branch"]["carried"] == ["requirements.txt", "tests/test_cart.py"]
    assert git(cart, "diff", "--name-only", "fix^", "fix") == "cart.py"
    cart.git("clone", "-q", "-b", "fix", ".", "../clone")
    assert b"3 passed" in cart.sh(python("3.12"), "-m", "pytest", cwd=cart.folder / "clone").stdout


def test_no_branch_is_made_that_would_be_red(cart):
    cart.write({"rate.txt": "1", "cart.py": CART.replace("0.9", "float(open('rate.txt').read())")}).commit()
    answer = cart.write({"rate.txt": "0.9"}).json("repair", BULK, "--branch", "fix")
    assert answer["outcome"] == "error" and "No branch was made" in answer["message"] and answer["patch"]
    assert git(cart, "branch", "--list", "fix") == ""


def test_what_would_stop_it_is_said_before_the_repair(cart):
    assert "no git repository" in cart.refusal("--branch", "fix")
    cart.commit()
    assert "exists" in cart.refusal("--branch", git(cart, "branch", "--show-current"))
    assert "no branch named" in cart.refusal("--branch", "a..b")
    for file in ("absent/report.md", "cart.py", "tests"):
        assert "The report cannot go" in cart.refusal("--report", file)


def test_the_report_has_the_spec_the_evidence_and_the_diff_as_text(cart):
    cart.write({"tests/test_cart.py": CART_TESTS.replace("10) == 45", "10) == 45, '``` <b> @all'")})
    result = json.loads(cart.text("repair", "--report", "../report.md", "--json").stdout)
    page = (cart.folder / "report.md").read_text()
    assert f"```diff\n{result['patch']['diff']}```" in page and "```gherkin\nFeature:" in page
    assert "| suite | passed |" in page and "Confidence is" in page and "````text" in page


def test_a_report_replaces_only_an_earlier_report(cart):
    cart.write({"pytest.ini": "[pytest]\n", "NOTES.md": "## Notes\n\nMine.\n"})
    for file in ("pytest.ini", "NOTES.md"):
        assert "no earlier report" in cart.refusal("--report", file)
    assert "Markdown" in cart.write({"shop/__init__.py": ""}).refusal("--report", "shop/__init__.py")
    (cart.folder / "report.md").touch()
    for _ in range(2):
        assert cart.repair("--report", "../report.md")["report"]


def test_an_untracked_file_is_named_and_not_committed_until_it_is_added(cart):
    cart.write({"cart.py": "from rates import RATE\n" + CART.replace("0.9", "RATE")}).commit()
    branch = cart.write({"rates.py": "RATE = 0.9\n"}).repair("--branch", "fix")["branch"]
    assert (branch["carried"], branch["untracked"]) == ([], ["rates.py"])
    assert "rates.py" not in git(cart, "ls-tree", "-r", "fix")
    cart.git("add", "rates.py")
    assert cart.repair("--branch", "whole")["branch"]["carried"] == ["rates.py"]


def test_a_patch_to_an_untracked_file_makes_no_branch(cart):
    cart.commit()
    cart.git("rm", "-q", "--cached", "cart.py")
    assert "git add cart.py" in cart.json("repair", "--branch", "fix")["message"]
    assert git(cart, "branch", "--list", "fix") == ""


def test_the_blobs_pass_through_the_repositorys_clean_filter(cart):
    cart.git("init", "-q")
    for side in ("clean", "smudge"):
        cart.git("config", f"filter.turn.{side}", "tr a-zA-Z n-za-mN-ZA-M")
    cart.write({".gitattributes": "*.py filter=turn\n", "other.py": "a = 1\n"}).commit()
    assert cart.write({"other.py": "a = 2\n"}).repair("--branch", "fix", "--apply")["branch"]["carried"] == []
    cart.git("add", "cart.py")
    assert git(cart, "rev-parse", "fix:cart.py") == git(cart, "rev-parse", ":cart.py")
    assert "total" not in git(cart, "cat-file", "blob", "fix:cart.py")
