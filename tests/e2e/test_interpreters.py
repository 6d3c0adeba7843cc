"""Finding the project's own Python, and working with every supported one."""

import shutil

import pytest
from harness import BULK, CART, CART_TESTS, TOOLS, added_lines, gate, python

ACCOUNT = """
    class Base:
        def fee(self):
            return 1

    class Account(Base):
        def __init__(self, balance):
            self.__balance = balance

        def withdraw(self, amount):
            while amount > 0:
                self.__balance += 1
                amount -= 1
            return self.__balance - super().fee()
    """
ACCOUNT_TESTS = """
    import unittest
    from account import Account

    class AccountTest(unittest.TestCase):
        def setUp(self):
            self.account = Account(10)

        def test_withdraw(self):
            for amount, left in [(3, 6), (2, 4)]:
                with self.subTest(amount):
                    self.assertEqual(self.account.withdraw(amount), left)

        @unittest.skip("later")
        def test_skipped(self):
            pass

    class SharedTest(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            cls.account = Account(5)

        def test_nothing(self):
            self.assertEqual(self.account.withdraw(0), 4)
    """


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
@pytest.mark.parametrize("version", ["3.9", "3.10", "3.11", "3.12", "3.13", "3.14"])
def test_every_version_with_both_runners(project, version, runner):
    settings = f"runner = '{runner}'\npython = '{python(version)}'"
    project.write({"account.py": ACCOUNT, "tests/test_account.py": ACCOUNT_TESTS, "regreen.toml": settings})
    if runner == "pytest" and version == "3.9":
        # Before version 9, pytest reports a failed subtest only with a plug-in.
        project.write({"tests/test_account.py": ACCOUNT_TESTS.replace("with self.subTest(amount)", "if amount")})
    answer = project.repair()
    assert answer["runner"].startswith(f"{runner}, Python {version}.") and answer["notes"] == []
    assert added_lines(answer) == ["self.__balance -= 1"]
    assert gate(answer, "suite")["detail"] == "2 tests passed, 1 skipped as before"


def test_the_project_s_virtual_environment_is_used(sandboxed):
    sandboxed.with_cart().venv()
    (sandboxed.root / ".venv/lib/python3.12/site-packages/only_here.py").write_text("")
    answer = sandboxed.write({"cart.py": "import only_here\n" + CART}).repair(BULK)
    assert ".venv/bin/python" in answer["runner"]


def test_a_uv_workspace_s_environment_is_found_from_a_member(project):
    project.write({"uv.lock": "", "api/pyproject.toml": "", "api/cart.py": CART, "api/tests/test_cart.py": CART_TESTS})
    project.sh(TOOLS / "checks/bin/uv", "venv", "--offline", "--system-site-packages", "--python", python("3.13"))
    assert "project/.venv/bin/python" in project.repair("api/tests/test_cart.py")["runner"]


def test_poetry_s_environment_is_used(cart):
    (cart.folder / "bin").mkdir()
    (cart.folder / "bin/poetry").symlink_to(TOOLS / "checks/bin/poetry")
    cart.env["PATH"] += f":{cart.folder}/bin"
    cart.env["POETRY_VIRTUALENVS_OPTIONS_SYSTEM_SITE_PACKAGES"] = "true"
    cart.write({"pyproject.toml": "[tool.poetry]\nname = 'cart'\nversion = '1'\npackage-mode = false\n"})
    cart.sh(cart.folder / "bin/poetry", "env", "use", python("3.13"))
    assert "Python 3.13" in cart.repair(BULK)["runner"]


def test_the_conda_environment_that_the_project_names_is_used(cart):
    (cart.home / ".conda").mkdir()
    (cart.home / ".conda/environments.txt").write_text(f"{TOOLS}/3.10\n{TOOLS}/3.11\n")
    (cart.home / ".bash_profile").write_text(f'micromamba() {{ {shutil.which("micromamba")} "$@"; }}\n')
    cart.env["SHELL"] = "/bin/bash"
    assert "Python 3.11" in cart.write({"environment.yml": "name: '3.11'\n"}).repair(BULK)["runner"]


def test_a_broken_environment_is_not_passed_over(cart):
    cart.write({".venv/pyvenv.cfg": ""})
    assert ".venv/bin/python" in cart.refusal(BULK)


def test_pytest_style_tests_without_pytest_say_so(cart):
    cart.sh(python("3.12"), "-m", "venv", "--without-pip", ".venv")
    assert "pytest is not installed" in cart.refusal(BULK)
    assert "pytest is not installed" in cart.refusal()
    assert "found no test" in cart.refusal("cart.py")
