import pytest
from harness import Project


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path)
    yield made
    made.assert_no_process_is_left()


@pytest.fixture
def cart(project):
    return project.with_cart()


@pytest.fixture(params=["bubblewrap", "landlock"])
def sandboxed(request, project):
    project.env["REGREEN_SANDBOX"] = request.param
    return project
