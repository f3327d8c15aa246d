import json
import re
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

import pytest
import typer

from deskmate.aws.secrets import Secret, SlackCredentials
from deskmate.cli.main import app
from deskmate.core.agents import AgentState
from deskmate.core.messages import Cause
from deskmate.core.runs import Meter, Run
from deskmate.manage import install
from deskmate.manage.schema import json_schema
from deskmate.playground.cloud import resources
from deskmate.slack.api import SlackApi
from deskmate.slack.manifest import manifest
from deskmate.store import agents, audit, runs, spend, table, workspace
from tests.manage.office import ORIGIN, SKILL, TEAM


@pytest.fixture
def ready(aws, deskmate, slack):
    """What these commands need of `setup`, without the cost of running it."""
    table.connect(resources.TABLE, aws.clients.client("dynamodb"))
    secret = Secret(aws.clients, resources.SLACK_SECRET, SlackCredentials)
    secret.put(SlackCredentials(slack.bot_token, slack.signing_secret))
    api = SlackApi(lambda: slack.bot_token, slack.api_url)
    install.connect_slack(api, ORIGIN)
    install.add_owner(api, "U0INES")
    return deskmate


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "team.yaml"
    path.write_text(TEAM)
    return path


def test_apply_shows_its_plan_and_a_dry_run_stops_there(ready, file):
    plan = [
        "+ Agent @support",
        '    + name: "Support"',
        '    + instructions: "Answer billing questions."',
        '    + creator: "U0INES"',
        "    + user group @support",
        "    + grant #billing",
    ]
    assert ready("apply", file, "--dry-run").stdout.splitlines()[:-1] == plan
    assert agents.load_all() == []
    assert ready("apply", file).stdout.splitlines() == [*plan, "Applied."]
    assert ready("apply", file).stdout == "Nothing to change.\n"


def test_the_plan_shows_what_is_taken_away(ready, file):
    ready("apply", file)
    file.write_text("settings: {max_files: 2}\nagents: [{handle: support, channels: [C0OPS]}]")
    assert ready("apply", file).stdout.splitlines() == [
        "~ Agent @support",
        "    + grant #ops",
        "    - grant C0BILLING",
        "+ join #ops",
        "~ workspace: max_files: unset -> 2",
        "Applied.",
    ]


def test_an_export_can_be_applied(ready, file):
    ready("apply", file)
    file.write_bytes(ready("export").stdout_bytes)
    assert "handle: support" in file.read_text()
    assert ready("apply", file).stdout == "Nothing to change.\n"


def test_a_bad_file_is_reported_before_aws_is_contacted(aws, deskmate, file):
    file.write_text('"[red]x[/] :smile: \\e[2J": 1')
    aws.calls.clear()
    result = deskmate("apply", file)
    assert (result.exit_code, list(aws.calls)) == (2, [])
    assert result.stderr.startswith(f"{file}:1:1: [red]x[/] :smile: \\x1b[2J: Unknown key.")


@pytest.mark.parametrize("text", ["caps:\n  workspace:\xa05", "caps:\n\xa0\xa0workspace: 5"])
def test_a_no_break_space_is_named_as_the_cause(deskmate, file, text):
    file.write_text(text, encoding="utf-8")
    assert "no-break space" in deskmate("apply", file).stderr


def test_an_unknown_channel_is_a_bad_file_too(ready, file):
    file.write_text(TEAM.replace("C0BILLING", '"#nowhere"'))
    result = ready("apply", file)
    assert result.exit_code == 2
    assert result.stderr.startswith(f"{file}:6:16: agents[0].channels[0]: No channel #nowhere")


def test_a_refused_group_is_a_warning_not_a_failure(ready, file, slack):
    slack.switches.groups_refusal = "paid_teams_only"
    result = ready("apply", file)
    assert result.exit_code == 0
    assert "@Deskmate ask support" in result.stderr


def test_an_agent_and_the_workspace_pause_separately(ready, file):
    def paused():
        return agents.load("support").state is AgentState.PAUSED, workspace.load().paused

    ready("apply", file)
    ready("pause", "@Support")
    assert paused() == (True, False)
    ready("pause")
    ready("resume", "support")
    assert paused() == (False, True)
    ready("resume")
    assert paused() == (False, False)
    assert 'Did you mean "support"' in ready("pause", "suport").stderr
    actions = [record.action for _, record in audit.newest_first(None, 9)]
    assert actions[:4] == ["workspace.resume", "agent.resume", "workspace.pause", "agent.pause"]


def test_apply_gives_its_plan_or_its_problems_as_json(ready, file):
    for options, applied in ((["--dry-run"], False), ([], True)):
        answer = json.loads(ready("apply", file, "--json", *options).stdout)
        assert (answer["applied"], answer["changes"][0]) == (applied, "+ Agent @support")
    file.write_text("agent: []")
    result = ready("apply", file, "--json")
    assert (result.exit_code, json.loads(result.stdout)["problems"][0]["path"]) == (2, "agent")


def test_an_export_as_json_or_as_a_folder_can_be_applied(ready, file, tmp_path):
    documents = "    documents: [{name: ../a, text: Tea 🍵}]"
    file.write_text(f"{TEAM}    skills: [{{text: {json.dumps(SKILL)}}}]\n{documents}", "utf-8")
    ready("apply", file)
    file.write_bytes(ready("export", "--json").stdout_bytes)
    folder = tmp_path / "team"
    ready("export", "--folder", folder)
    assert (folder / "support" / "skills" / "refunds.md").read_text() == SKILL
    for exported in (file, folder / "deskmate.yaml"):
        assert ready("apply", exported).stdout == "Nothing to change.\n"
    assert ready("export", "--folder", folder).exit_code == 2


def test_agents_are_listed(ready, file):
    assert "no Agents yet" in ready("agents").stdout
    ready("apply", file)
    assert ready("agents").stdout.splitlines()[1].split()[:3] == ["support", "Support", "active"]
    assert json.loads(ready("agents", "--json").stdout)[0]["channels"] == ["C0BILLING"]


def test_runs_are_listed_newest_first_and_by_agent(ready, file):
    ready("apply", file)
    for number, agent in enumerate(["support", "deskmate", "support"]):
        rest = ("model", "U0INES", "C1", "1.0", Cause.SAID, "answered", None, Meter(cost=0.25))
        runs.record(Run(f"r{number}", time.time() - 9 + number, 1, agent, *rest))
    listed = json.loads(ready("runs", "--agent", "@support", "--json").stdout)
    assert [run["id"] for run in listed] == ["r2", "r0"]
    _, row = ready("runs", "--limit", 1).stdout.splitlines()
    assert row.split()[2:] == ["support", "U0INES", "answered", "1.0", "$0.2500", "r2"]
    assert ready("runs", "--agent", "nobody").exit_code == 2


def test_usage_shows_cost_beside_its_cap(ready, file):
    assert ready("usage").stdout.split()[-3:] == ["0", "$0.00", "-"]
    file.write_text(TEAM + "    monthly_cap: 20\ncaps: {workspace: 100}")
    ready("apply", file)
    for payer, payer_id in (("workspace", ""), ("agent", "support"), ("person", "U0INES")):
        spend.charge(payer, payer_id, 1.5)
    used = json.loads(ready("usage", "--json").stdout)
    assert (used["cost"], used["cap"], used["agents"][0]["cap"]) == (1.5, 100, 20)
    assert re.search(r"^support +1 +\$1\.50 +\$20\.00", ready("usage").stdout, re.MULTILINE)
    assert ready("usage", "--month", "January").exit_code == 2


FAULTS = [
    ([], [], "Run `deskmate setup`"),
    (["--stack", "other"], [], 'no stack "other" in us-east-1'),
    (["--region", "eu-west-1"], [], "in eu-west-1"),
    (["--stack", "unrelated"], [], "not a Deskmate stack"),
    (["--profile", "nobody"], [], "profile (nobody)"),
    ([], ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "No AWS credentials"),
    ([], ["AWS_REGION", "AWS_DEFAULT_REGION"], "No AWS region"),
]


def test_an_expected_fault_is_one_line(deskmate, file, subtests):
    for arguments, unset, cause in FAULTS:
        with subtests.test(cause):
            result = deskmate("apply", file, *arguments, **dict.fromkeys(unset))
            [line] = result.stderr.splitlines()
            assert result.exit_code == 1
            assert cause in line


@pytest.mark.parametrize("denied", ["secretsmanager", "dynamodb"])
def test_missing_permissions_are_one_line(aws, ready, file, denied):
    aws.before(lambda service, *_: service == denied and "AccessDeniedException")
    [line] = ready("apply", file).stderr.splitlines()
    assert "AccessDeniedException" in line


def test_the_manifest_schema_and_version_need_no_stack(aws, deskmate):
    aws.calls.clear()
    for url in (ORIGIN, f"{ORIGIN}/", f"{ORIGIN}/slack/events"):
        assert json.loads(deskmate("manifest", "--url", url).stdout) == manifest(ORIGIN)
    assert deskmate("manifest", "--url", "example.com").exit_code == 2
    assert json.loads(deskmate("schema").stdout) == json_schema()
    assert deskmate("--version").stdout == f"deskmate {version('deskmate')}\n"
    assert not aws.calls


def test_starting_up_loads_no_heavy_library():
    code = "import sys, deskmate.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"anthropic", "botocore", "moto", "pydantic", "rich", "yaml"} & set(loaded)


def test_the_reference_covers_exactly_the_commands_and_their_options():
    page = (Path(__file__).parents[2] / "docs" / "cli.md").read_text()
    common, *parts = re.split(r"^## `deskmate (\w+)`$", page, flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    commands = typer.main.get_command(app).commands
    assert sections.keys() == commands.keys()
    for name, command in commands.items():
        options = {flag for p in command.params for flag in p.opts if flag.startswith("--")}
        documented = set(re.findall(r"--\w[\w-]+", sections[name]))
        assert documented <= options <= documented | set(re.findall(r"--\w[\w-]+", common))
