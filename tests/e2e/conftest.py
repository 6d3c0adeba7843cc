import pytest
from harness import Project
from models import NAMES, NAMES_TESTS, Server


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path)
    yield made
    made.assert_no_process_is_left()


@pytest.fixture
def cart(project):
    return project.with_cart()


@pytest.fixture
def names(project):
    return project.write({"pyproject.toml": "", "names.py": NAMES, "tests/test_names.py": NAMES_TESTS})


@pytest.fixture
def server(names):
    made = Server(names)
    yield made
    made.close()


@pytest.fixture(params=["bubblewrap", "landlock"])
def sandboxed(request, project):
    project.env["REGREEN_SANDBOX"] = request.param
    return project
