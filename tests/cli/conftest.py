import json
import time

import pytest
from typer.testing import CliRunner

from deskmate.aws.secrets import ModelCredentials, SlackCredentials
from deskmate.cli.main import app
from deskmate.playground.cloud import resources
from tests.manage.office import ORIGIN, office
from tests.scenarios.workspace import Workspace

CREDENTIALS = (
    *("SLACK_BOT_TOKEN", "SLACK_SIGNING_SECRET", "SLACK_CLIENT_ID", "SLACK_CLIENT_SECRET"),
    "ANTHROPIC_API_KEY",
)
BEDROCK = {"ModelProvider": "bedrock", "BedrockRouting": "global"}


def declare(aws, name, outputs, **parameters):
    """A CloudFormation stack with no resources, in place of any other of that name."""
    template = {
        "Parameters": {key: {"Type": "String"} for key in parameters},
        "Resources": {},
        "Outputs": {key: {"Value": value} for key, value in outputs.items()},
    }
    client = aws.clients.client("cloudformation")
    client.delete_stack(StackName=name)
    client.create_stack(
        StackName=name,
        TemplateBody=json.dumps(template),
        Parameters=[{"ParameterKey": k, "ParameterValue": v} for k, v in parameters.items()],
    )


def deploy(aws, origin, **parameters):
    def url_of(queue):
        return aws.clients.client("sqs").get_queue_url(QueueName=queue)["QueueUrl"]

    outputs = {
        "ApiUrl": origin,
        "TableName": resources.TABLE,
        "QueueUrl": url_of(resources.QUEUE),
        "DeadLetterQueueUrl": url_of(resources.DEAD_LETTER_QUEUE),
        "SlackSecretArn": resources.SLACK_SECRET,
        "ModelSecretArn": resources.MODEL_SECRET,
        "SecretPrefix": "deskmate/connections/",
    }
    declare(aws, "deskmate", outputs, **parameters)


def runner(slack, model):
    """Runs a command. Keyword arguments are environment variables; None unsets one."""

    def run(*arguments, **variables):
        unset = dict.fromkeys([*CREDENTIALS, "SLACK_CONFIG_TOKEN"])
        env = unset | addresses(slack, model) | variables
        return CliRunner().invoke(app, list(map(str, arguments)), env=env, catch_exceptions=False)

    return run


def addresses(slack, model):
    return {
        "SLACK_API_URL": slack.api_url,
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_BEDROCK_BASE_URL": model.url,
    }


@pytest.fixture
def aws(local_aws):
    """A stack as `sam deploy` leaves it."""
    local_aws.reset()
    resources.create(local_aws.clients, SlackCredentials(), ModelCredentials(), time.time)
    deploy(local_aws, ORIGIN)
    declare(local_aws, "unrelated", {})
    return local_aws


@pytest.fixture
def slack():
    with office() as slack:
        yield slack
    assert not slack.violations


@pytest.fixture
def servers(slack, model):
    return addresses(slack, model)


@pytest.fixture
def credentials(slack, model):
    values = (slack.bot_token, slack.signing_secret, *slack.client, model.api_key)
    return dict(zip(CREDENTIALS, values, strict=True))


@pytest.fixture
def deskmate(aws, slack, model):
    return runner(slack, model)


@pytest.fixture
def running(local_aws):
    """A workspace whose functions run, with `cli` to give it commands."""
    local_aws.reset()
    with Workspace(local_aws) as workspace:
        deploy(local_aws, workspace.stack.url, AlarmEmail="ops@deskmate.example")
        workspace.cli = runner(workspace.slack, workspace.model)
        yield workspace
    assert not workspace.slack.violations
