"""Each function's AWS calls are well formed, and its policy allows those and no others.

The functions run one at a time, so that each call is known to be the running one's.
"""

import re
import threading
from collections import defaultdict
from contextlib import closing
from fnmatch import fnmatchcase

import botocore.session
import pytest
from botocore.validate import ParamValidator

from deskmate.model.claude import Claude
from deskmate.model.providers import Bedrock
from deskmate.playground.cloud import resources
from deskmate.playground.cloud.aws import LocalAws
from deskmate.playground.model.script import Use
from deskmate.playground.services.orders import local_orders
from deskmate.store import schedules
from tests.admin.visitor import signed_in
from tests.model.talk import ask
from tests.scenarios.workspace import Workspace
from tests.stack.project import FUNCTIONS, RESOURCES, properties

CONNECTIONS = "a connection's secret"
# Lambda's own poller makes these, under the function's role.
POLLING = {(f"sqs:{a}", "Queue") for a in ("DeleteMessage", "GetQueueAttributes", "ReceiveMessage")}
SECRETS = {resources.SLACK_SECRET: "SlackSecret", resources.MODEL_SECRET: "ModelSecret"}
# Limits that AWS gives only in prose.
FORMS = {
    "MessageGroupId": "[!-~]{1,128}",
    "MessageDeduplicationId": "[!-~]{1,128}",
    "Name": "[A-Za-z0-9/_+=.@-]+",
    "ConditionExpression": ".{1,4096}",
    "UpdateExpression": ".{1,4096}",
}
STREAM = "bedrock:InvokeModelWithResponseStream"


def allowed(function):
    """Without Bedrock's policy, which a parameter adds."""
    documents = FUNCTIONS[function]["Policies"] + [
        each["Properties"]["PolicyDocument"]
        for each in RESOURCES.values()
        if each["Type"] == "AWS::IAM::RolePolicy" and "Condition" not in each
        if each["Properties"]["RoleName"] == {"Ref": f"{function}Role"}
    ]
    return {
        (str(action), named(resource))
        for document in documents
        for statement in document["Statement"]
        for action in statement["Action"]
        for resource in listed(statement["Resource"])
    }


def listed(value):
    return value if isinstance(value, list) else [value]


def named(resource):
    [(kind, value)] = resource.items()
    if kind != "Fn::Sub":
        return str(listed(value)[0])
    return CONNECTIONS if "/connections/" in value else value.replace("${Table.Arn}", "Table")


def needed(service, operation, body):
    """What IAM checks for a call."""
    if operation == "TransactWriteItems":
        steps = (step for item in body["TransactItems"] for step in item)
        return {(f"dynamodb:{step}Item", "Table") for step in steps}
    if service == "lambda":
        return {("lambda:InvokeFunction", "Ingress")}
    resource = {
        "dynamodb": f"Table/index/{body['IndexName']}" if "IndexName" in body else "Table",
        "sqs": "Queue",
        "secretsmanager": SECRETS.get(body.get("SecretId"), CONNECTIONS),
    }[service]
    return {(f"{service}:{operation}", resource)}


class Watch:
    def __init__(self, workspace):
        self.made, self.calls = defaultdict(set), []
        self._lock, self._running = threading.Lock(), None
        workspace.stack.restart()
        workspace.stack.use({n: self._alone(n, f) for n, f in workspace.stack.functions.items()})
        workspace.aws.before(lambda *call: self.made[self._running].update(needed(*call)))
        workspace.aws.before(lambda *call: self.calls.append(call))

    def _alone(self, name, function):
        def invoke(event):
            with self._lock:
                self._running = name
                try:
                    return function(event)
                finally:
                    self._running = None

        return invoke


def converse(workspace, then=lambda: None):
    """Whoever admits these makes every kind of call that admitting can."""
    take = Use("assignment", {"action": "take", "title": "Chase invoices"})
    workspace.model.script(take, "On it.")
    thread = workspace.say("ines", "#billing", "@support take this on")
    then()
    workspace.say("tomas", thread, "thanks")
    workspace.press("ines", thread.replies()[0], "Done")
    then()


def work(workspace):
    create = Use("schedule", {"action": "create", "prompt": "Report.", "cron": "0 9 * * *"})
    lookup = Use("orders__lookup_order", {"order_id": "4821"})
    workspace.model.script([create, Use("remember", {"text": "Be brief."})], "Done.")
    thread = workspace.say("ines", "#ops", "@support report daily")
    [schedule] = schedules.of_agent("support")
    workspace.model.script(
        [Use("schedule", {"action": "delete", "id": schedule.id}), lookup], "Gone."
    )
    workspace.say("ines", thread, "never mind")


def administer(workspace):
    ines, page = signed_in(workspace, "ines"), "/admin/agents/finance/repositories"
    for _ in range(2):
        ines.submit(page, "Save repositories", read="acme/site", secret="ghp_token")
        ines.submit(page, "Yes, remove all")
    ines.open("/admin/agents/support/memory")
    ines.submit("/admin", "Sign out")


@pytest.fixture(scope="module")
def watch():
    with LocalAws() as aws, Workspace(aws) as workspace, local_orders("orders-key") as orders:
        workspace.connect(orders)
        watch = Watch(workspace)
        converse(workspace)
        work(workspace)
        administer(workspace)
        workspace.stack.lose_lazy_calls = True
        converse(workspace, then=lambda: workspace.wait(60))
    assert not workspace.logs.at("ERROR")
    watch.made["Turn"] |= POLLING
    return watch


def test_each_policy_allows_exactly_the_calls_that_its_function_makes(watch):
    made = watch.made
    assert {name: made[name] - allowed(name) for name in FUNCTIONS} == {n: set() for n in FUNCTIONS}
    assert {name: allowed(name) - made[name] for name in FUNCTIONS} == {n: set() for n in FUNCTIONS}


class Validator(ParamValidator):
    """botocore's own leaves upper limits, patterns and choices to the service."""

    def _validate(self, params, shape, errors, name):
        super()._validate(params, shape, errors, name)
        rules = shape.metadata
        if isinstance(params, str | list | dict):
            assert len(params) <= rules.get("max", len(params)), name
        if shape.type_name == "string":
            assert re.search(rules.get("pattern", ""), params), name
            assert params in rules.get("enum", [params]), name


def test_each_call_fits_its_services_model_though_the_clients_do_not_check(watch):
    session = botocore.session.Session()
    models = {s: session.get_service_model(s) for s in ("dynamodb", "secretsmanager", "sqs")}
    # Bolt makes the call to Lambda, and its body is the event.
    for service, operation, body in (call for call in watch.calls if call[0] != "lambda"):
        shape = models[service].operation_model(operation).input_shape
        assert Validator().validate(body, shape).generate_report() == "", operation
        for name in FORMS.keys() & body.keys():
            assert re.fullmatch(FORMS[name], body[name]), (operation, name)


def bedrock_allows(routing, action, resource, profile):
    """`profile` is the inference profile that the call names."""

    def matches(arn, pattern):
        values = {"AWS::Partition": "aws", "AWS::Region": "eu-west-1", "AWS::AccountId": "1"}
        values["BedrockRouting"] = routing
        return fnmatchcase(arn, re.sub(r"\${(.+?)}", lambda m: values[m[1]], pattern["Fn::Sub"]))

    return any(
        any(fnmatchcase(action, each) for each in statement["Action"])
        and any(matches(resource, each) for each in listed(statement["Resource"]))
        and (
            "Condition" not in statement
            or matches(profile, statement["Condition"]["ArnLike"]["bedrock:InferenceProfileArn"])
        )
        for statement in properties("TurnBedrock")["PolicyDocument"]["Statement"]
    )


@pytest.mark.parametrize(("routing", "runs_in"), [("global", ""), ("eu", "eu-north-1")])
def test_bedrocks_policy_allows_a_turns_call_and_no_other_model_or_route(
    local_aws, model, routing, runs_in
):
    # The stand-in answers nothing but a streamed call to this routing's profile.
    model.bedrock_routing = routing
    with closing(Claude(Bedrock(routing, model.url))) as claude:
        ask(claude)
    own, claude_id = "arn:aws:bedrock:eu-west-1:1", f"anthropic.{model.requests[0].model}"
    profile = f"{own}:inference-profile/{routing}.{claude_id}"
    here, there = (f"arn:aws:bedrock:{r}::foundation-model/" for r in ("eu-west-1", runs_in))
    for checked in (profile, f"{own}:project/default", here + claude_id, there + claude_id):
        assert bedrock_allows(routing, STREAM, checked, profile), checked
        assert not bedrock_allows(routing, "bedrock:InvokeModel", checked, profile)
    elsewhere = f"{own}:inference-profile/us.{claude_id}"
    assert not bedrock_allows(routing, STREAM, elsewhere, elsewhere)
    assert not bedrock_allows(routing, STREAM, here + claude_id, profile="")
    assert not bedrock_allows(routing, STREAM, here + "amazon.nova-pro-v1:0", profile)
