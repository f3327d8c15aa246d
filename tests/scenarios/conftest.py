from pprint import pformat

import pytest

from deskmate.playground.services.orders import local_orders
from tests.scenarios.switches import TOGETHER, flip
from tests.scenarios.workspace import Workspace


def pytest_addoption(parser):
    parser.addoption(
        "--flip",
        help="the local Slack's switches to set the other way: `all`, or names with commas",
    )


def _flipped(request):
    """A test that is about one side of a switch says so, with the `assumes` mark."""
    option = request.config.getoption("--flip") or ""
    names = TOGETHER if option == "all" else option.split(",")
    assumed = {name for mark in request.node.iter_markers("assumes") for name in mark.args}
    return [name for name in names if name and name not in assumed]


@pytest.fixture
def workspace(local_aws, request):
    with Workspace(local_aws) as workspace:
        flip(workspace.slack, _flipped(request))
        yield workspace
    assert not workspace.slack.violations
    assert not workspace.model.violations
    assert not workspace.stack.errors
    if not workspace.expects_faults:
        assert not workspace.logs.at("ERROR"), pformat(workspace.logs.at("ERROR"))


@pytest.fixture
def slack(workspace):
    return workspace.slack


@pytest.fixture
def model(workspace):
    return workspace.model


@pytest.fixture
def orders(workspace):
    """A real MCP server, connected to Support."""
    with local_orders("orders-key-8d1f") as orders:
        workspace.connect(orders)
        orders.requests.clear()
        yield orders
