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
