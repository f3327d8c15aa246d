"""What the linters let through, and where the template must agree with the code."""

import json
import re
import tomllib

import pytest

from deskmate.aws.telemetry import NAMESPACE
from deskmate.core.settings import Switches
from deskmate.lambdas import turn
from deskmate.lambdas.wiring import Runtime
from deskmate.playground.cloud import resources
from deskmate.playground.cloud.gateway import ROUTES
from deskmate.store.table import Item
from deskmate.turns.outcome import Ending
from tests.stack.project import FUNCTIONS, GLOBALS, RESOURCES, ROOT, TEMPLATE, layers, properties


def statements(function):
    return [each for policy in FUNCTIONS[function]["Policies"] for each in policy["Statement"]]


def actions(function):
    return {action for statement in statements(function) for action in statement["Action"]}


def test_the_queue_hides_a_message_for_as_long_as_a_turn_may_run():
    assert FUNCTIONS["Turn"]["Timeout"] <= properties("Queue")["VisibilityTimeout"]
    assert FUNCTIONS["Turn"]["Timeout"] <= 900


def test_a_function_behind_the_api_times_out_before_the_api_does():
    assert all(FUNCTIONS[name]["Timeout"] < 30 for name in ROUTES.values())


def test_a_tick_ends_before_the_next_is_due():
    tick = FUNCTIONS["Refresher"]["Events"]["Tick"]
    assert tick["Type"] == "ScheduleV2"
    assert tick["Properties"]["ScheduleExpression"] == "rate(1 minute)"
    assert FUNCTIONS["Refresher"]["Timeout"] < 60


def test_a_turn_takes_one_message_and_can_report_its_failure():
    assert properties("TurnTrigger")["BatchSize"] == 1
    assert properties("TurnTrigger")["FunctionResponseTypes"] == ["ReportBatchItemFailures"]


def test_a_message_that_keeps_failing_goes_to_a_fifo_dead_letter_queue():
    target = properties("Queue")["RedrivePolicy"]["deadLetterTargetArn"]["Fn::GetAtt"][0]
    assert properties("Queue")["FifoQueue"]
    assert properties(target)["FifoQueue"]


def test_the_table_outlives_the_stack_and_can_be_restored():
    table = RESOURCES["Table"]
    assert table["DeletionPolicy"] == table["UpdateReplacePolicy"] == "Retain"
    assert table["Properties"]["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"]
    assert table["Properties"]["TimeToLiveSpecification"] == {
        "AttributeName": Item.expires.attr_name,
        "Enabled": True,
    }


def test_the_table_is_the_one_that_the_models_describe(stack):
    def shape(table):
        indexes = table["LocalSecondaryIndexes"] + table["GlobalSecondaryIndexes"]
        return (
            {
                each["AttributeName"]: each["AttributeType"]
                for each in table["AttributeDefinitions"]
            },
            keys(table),
            [each["IndexName"] for each in table["LocalSecondaryIndexes"]],
            {each["IndexName"]: (keys(each), each["Projection"]) for each in indexes},
        )

    def keys(owner):
        return {key["KeyType"]: key["AttributeName"] for key in owner["KeySchema"]}

    made = stack.aws.client("dynamodb").describe_table(TableName=resources.TABLE)["Table"]
    assert shape(properties("Table")) == shape(made)


def test_the_local_queue_and_turn_have_the_deployed_limits(stack):
    local = stack.aws.client("sqs").get_queue_attributes(
        QueueUrl=stack.environ["DESKMATE_QUEUE_URL"], AttributeNames=["All"]
    )["Attributes"]
    deployed = properties("Queue")
    assert int(local["VisibilityTimeout"]) == deployed["VisibilityTimeout"]
    receives = json.loads(local["RedrivePolicy"])["maxReceiveCount"]
    assert receives == deployed["RedrivePolicy"]["maxReceiveCount"]
    assert stack.turn_timeout == FUNCTIONS["Turn"]["Timeout"]


def test_the_local_gateway_has_the_deployed_routes():
    deployed = {
        "{Method} {Path}".format(**event["Properties"]): name
        for name, function in FUNCTIONS.items()
        for event in function.get("Events", {}).values()
        if event["Type"] == "HttpApi"
    }
    assert deployed == ROUTES


@pytest.mark.parametrize("function", FUNCTIONS)
def test_no_policy_has_a_wildcard_beyond_the_stacks_own_secrets(function):
    own = "secret:" + TEMPLATE["Outputs"]["SecretPrefix"]["Value"]["Fn::Sub"] + "*"
    assert "*" not in json.dumps(statements(function)).replace(own, "")


def test_a_turn_cannot_feed_its_own_queue():
    assert "sqs:SendMessage" not in actions("Turn")


def test_only_a_turn_can_read_the_model_key():
    assert [name for name in FUNCTIONS if "ModelSecret" in str(statements(name))] == ["Turn"]


def test_ingress_goes_without_the_large_layer():
    assert layers("Ingress") == ["AppLayer", "SmallLayer"]


def test_bedrock_is_allowed_only_when_chosen_and_only_to_a_turn():
    assert RESOURCES["TurnBedrock"]["Condition"] == "UsesBedrock"
    assert properties("TurnBedrock")["RoleName"] == {"Ref": "TurnRole"}


def test_a_snapshot_is_off_by_default_and_taken_again_whenever_its_inputs_change():
    def references(value):
        return set(re.findall(r'"Ref": "(\w+)"', json.dumps(value)))

    variables = references([GLOBALS["Environment"], FUNCTIONS["Turn"]["Environment"]])
    inputs = {*layers("Turn"), *variables.intersection(TEMPLATE["Parameters"])}
    assert references(properties("TurnSnapshot")["Description"]) == inputs
    assert TEMPLATE["Parameters"]["SnapStart"]["Default"] == "false"


def test_starting_up_makes_no_call_that_a_snapshot_would_freeze(local_aws, stack, slack, model):
    local_aws.calls.clear()
    turn.build(Runtime(stack.environ, stack.aws))
    assert (list(local_aws.calls), slack.calls, model.connections) == ([], [], 0)


def test_every_functions_logs_expire_and_every_route_is_throttled():
    assert GLOBALS["LoggingConfig"] == {"LogGroup": {"Ref": "Logs"}}
    assert not any("LoggingConfig" in function for function in FUNCTIONS.values())
    assert properties("Logs")["RetentionInDays"] == {"Ref": "LogRetentionDays"}
    limits = "{ThrottlingRateLimit} a second, in bursts of {ThrottlingBurstLimit}"
    stated = (ROOT / "docs" / "limits.md").read_text()
    assert limits.format(**properties("Api")["DefaultRouteSettings"]) in stated


def test_every_alarm_is_mailed_and_has_a_runbook_entry():
    runbook = (ROOT / "docs" / "operations.md").read_text()
    alarms = [name for name, each in RESOURCES.items() if each["Type"].endswith("::Alarm")]
    assert len(alarms) == 5
    for name in alarms:
        assert properties(name)["AlarmActions"] == [properties("AlarmSubscription")["TopicArn"]]
        assert f"`{name}`" in runbook


def test_alarms_and_the_dashboard_read_only_metrics_that_the_code_emits():
    source = "".join(path.read_text() for path in (ROOT / "shared").rglob("*.py"))
    emitted = {*re.findall(r'\bcount\("(\w+)"', source), *(f"Turns{e.title()}" for e in Ending)}
    widgets = json.loads(properties("Dashboard")["DashboardBody"]["Fn::Sub"])["widgets"]
    drawn = [metric for widget in widgets for metric in widget["properties"].get("metrics", [])]
    watched = re.findall(rf'"{NAMESPACE}", "MetricName": "(\w+)"', json.dumps(RESOURCES))
    assert {*watched, *(name for space, name, *_ in drawn if space == NAMESPACE)} <= emitted
    assert len(drawn) <= 50, "a larger dashboard is never free"


def test_every_parameter_is_documented_with_its_default():
    page = (ROOT / "docs" / "deploy.md").read_text()
    for name, parameter in TEMPLATE["Parameters"].items():
        default = f"`{parameter['Default']}`" if parameter["Default"] else "empty"
        assert f"| `{name}` | {default} |" in page


def test_each_switch_has_a_parameter_with_the_same_default_as_the_code():
    defaults = {
        name: TEMPLATE["Parameters"][value["Ref"]]["Default"]
        for name, value in GLOBALS["Environment"]["Variables"].items()
        if name.startswith("SLACK_TAG_")
    }
    assert set(defaults) == {f"SLACK_TAG_{name.upper()}" for name in vars(Switches())}
    assert Switches.read(defaults) == Switches()


def test_the_secrets_start_empty():
    assert properties("SlackSecret")["SecretString"] == "{}"
    assert properties("ModelSecret")["SecretString"] == "{}"


def test_the_cli_finds_the_stack_by_its_default_name_and_outputs():
    config = tomllib.loads((ROOT / "samconfig.toml").read_text())
    assert config["default"]["global"]["parameters"]["stack_name"] == "deskmate"
    assert set(TEMPLATE["Outputs"]) >= {
        *("ApiUrl", "TableName", "QueueUrl", "DeadLetterQueueUrl"),
        *("SlackSecretArn", "ModelSecretArn", "SecretPrefix"),
    }
