import pytest

from deskmate.aws.secrets import SlackCredentials
from deskmate.playground.cloud.stack import LocalStack
from deskmate.playground.slack.server import LocalSlack
from deskmate.slack.manifest import manifest


@pytest.fixture
def slack():
    with LocalSlack(manifest("https://deskmate.example.com")) as slack:
        yield slack


@pytest.fixture
def stack(local_aws, slack, model):
    with LocalStack(
        local_aws,
        slack_url=slack.api_url,
        slack_credentials=SlackCredentials(slack.bot_token, slack.signing_secret),
        model_url=model.url,
        model_key=model.api_key,
        schedule=False,
    ) as stack:
        yield stack
