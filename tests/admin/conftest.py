import pytest

from tests.admin.visitor import signed_in
from tests.scenarios.workspace import Workspace


@pytest.fixture
def workspace(local_aws):
    with Workspace(local_aws) as workspace:
        yield workspace
    assert not workspace.slack.violations
    assert not workspace.stack.errors
    assert workspace.expects_faults or not workspace.logs.at("ERROR")


@pytest.fixture
def slack(workspace):
    return workspace.slack


@pytest.fixture
def ines(workspace):
    """The owner, who made every Agent."""
    return signed_in(workspace, "ines")


@pytest.fixture
def tomas(workspace):
    """A member."""
    return signed_in(workspace, "tomas")
