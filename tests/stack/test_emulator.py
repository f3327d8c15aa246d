"""The built functions, under the runtime emulator that `sam local` puts in its containers."""

import platform
import sys
from contextlib import ExitStack, contextmanager

import pytest

from deskmate.manage import config
from deskmate.manage.apply import apply, plan
from deskmate.manage.install import connect_slack
from deskmate.playground.cloud.functions import over_http
from deskmate.slack.api import SlackApi
from tests.stack.project import FUNCTIONS, GLOBALS, free_port, lambda_python, made, serving

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the emulator runs only on Linux")

TEAM = """
agents:
  - {handle: support, name: Support, instructions: Handle refunds., channels: ["#billing"]}
"""


@contextmanager
def emulated(function, stack, local_aws):
    architecture = platform.machine().replace("aarch64", "arm64")
    emulator = next(made(".tools/sam").rglob(f"aws-lambda-rie-{architecture}"))
    python, environ = lambda_python(function, stack, local_aws)
    environ["AWS_LAMBDA_FUNCTION_NAME"] = function
    environ["AWS_LAMBDA_FUNCTION_TIMEOUT"] = str(FUNCTIONS[function]["Timeout"])
    port = free_port()
    command = [
        *(emulator, "--runtime-interface-emulator-address", f"127.0.0.1:{port}"),
        *("--runtime-api-address", f"127.0.0.1:{free_port()}"),
        *(python, "-m", "awslambdaric", GLOBALS["Handler"]),
    ]
    with serving(command, port, env=environ, cwd=made(f".aws-sam/local/{function}")) as origin:
        yield over_http(origin, "function")


@pytest.fixture
def built(stack, local_aws, slack):
    """A workspace with one Agent, served by the built functions."""
    slack.add_channel("billing", [slack.add_person("ines")])
    api = SlackApi(lambda: slack.bot_token, slack.api_url)
    connect_slack(api, "https://deskmate.example.com")
    apply(plan(config.parse(TEAM, "team.yaml"), api), api)
    with ExitStack() as running:
        stack.use(
            {name: running.enter_context(emulated(name, stack, local_aws)) for name in FUNCTIONS}
        )
        slack.events_url = f"{stack.url}/slack/events"
        yield


def test_a_signed_mention_gets_the_agents_reply(built, stack, slack, model):
    model.script("Yes, order 4821 can be refunded.")
    question = slack.say("ines", "#billing", "@support can we refund order 4821?")
    slack.wait_idle()
    stack.wait_idle(60)
    stack.tick()
    stack.wait_idle()

    [reply] = question.replies
    assert reply.author == "Support"
    assert reply.body == "Yes, order 4821 can be refunded."
    assert slack.status("#billing", question.ts) is None
    assert (stack.errors, slack.violations, model.violations) == ([], [], [])
