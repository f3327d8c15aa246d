import pytest

from deskmate.manage import apply, config, install
from deskmate.slack.api import SlackApi
from deskmate.store import table
from tests.manage.office import ORIGIN, office


class Clock:
    def __init__(self):
        self.now = 1_800_000_000.0

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def aws(local_aws):
    local_aws.reset()
    table.connect("deskmate", local_aws.clients.client("dynamodb"))
    table.Item.create_table()
    return local_aws


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def slack(clock):
    with office(clock=lambda: clock.now) as slack:
        yield slack
    assert not slack.violations


@pytest.fixture
def api(aws, slack, clock):
    api = SlackApi(lambda: slack.bot_token, slack.api_url, clock.sleep)
    install.connect_slack(api, ORIGIN)
    install.add_owner(api, "U0INES")
    return api


@pytest.fixture
def plan(api):
    return lambda text: apply.plan(config.parse(text, "team.yaml"), api)


@pytest.fixture
def put(api, plan):
    return lambda text: apply.apply(plan(text), api)
