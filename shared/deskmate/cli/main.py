"""The `deskmate` command. Each command imports what it needs when it runs, to start quickly."""

import json
import re
from pathlib import Path
from typing import Annotated

import typer

from deskmate.cli.dev import dev
from deskmate.cli.output import BAD_INPUT, fail, say

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # a traceback's locals could hold a credential
)
app.command()(dev)

_STACK = "deskmate"

StackName = Annotated[str, typer.Option(metavar="NAME", help="The CloudFormation stack.")]
Region = Annotated[
    str | None, typer.Option(metavar="NAME", envvar="AWS_REGION", help="The stack's AWS region.")
]
Profile = Annotated[str | None, typer.Option(metavar="NAME", help="The AWS profile to use.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Handle = Annotated[
    str | None, typer.Argument(help="An Agent's handle. Without one, the whole workspace.")
]


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"deskmate {version('deskmate')}")
        raise typer.Exit


@app.callback()
def _main(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """A team of named AI Agents in Slack, in your own AWS account."""


@app.command()
def setup(
    owner: Annotated[
        str | None, typer.Option(metavar="NAME", help="An owner's name in Slack, or member id.")
    ] = None,
    monthly_cap: Annotated[
        str | None, typer.Option(metavar="USD", help='The workspace\'s spend cap, or "none".')
    ] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="HANDLE", help="A first Agent to create.")
    ] = None,
    channel: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where to publish that Agent.")
    ] = None,
    no_input: Annotated[bool, typer.Option("--no-input", help="Never prompt.")] = False,
    stack: StackName = _STACK,
    region: Region = None,
    profile: Profile = None,
) -> None:
    """Connect a deployed stack to Slack and Claude."""
    from deskmate.cli.deployment import deployed
    from deskmate.cli.setup import Answers, run

    with deployed(stack, region, profile) as deployment:
        run(deployment, Answers(owner, monthly_cap, agent, channel), may_ask=not no_input)


@app.command()
def doctor(
    live: Annotated[
        str | None,
        typer.Option(metavar="CHANNEL", help="Also try Slack's behaviour, with test messages."),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="With --live, skip the six-minute stream test.")
    ] = False,
    stack: StackName = _STACK,
    region: Region = None,
    profile: Profile = None,
) -> None:
    """Check a deployment, and say how to fix what is wrong."""
    from deskmate.cli.deployment import deployed
    from deskmate.cli.doctor import run

    with deployed(stack, region, profile) as deployment:
        run(deployment, live, quick=quick)


@app.command()
def redrive(stack: StackName = _STACK, region: Region = None, profile: Profile = None) -> None:
    """Empty the dead-letter queue, and run its turns again."""
    from deskmate.cli.deployment import deployed
    from deskmate.cli.redrive import run

    with deployed(stack, region, profile) as deployment:
        run(deployment)


@app.command()
def apply(
    file: Annotated[Path, typer.Argument(help="The configuration file, in YAML.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the plan.")] = False,
    as_json: AsJson = False,
    stack: StackName = _STACK,
    region: Region = None,
    profile: Profile = None,
) -> None:
    """Make Agents and settings match a file."""
    from deskmate.cli.applying import run

    run(file, (stack, region, profile), dry_run=dry_run, as_json=as_json)


@app.command()
def export(
    folder: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", help="Write a new folder, with skills and documents as files."
        ),
    ] = None,
    as_json: AsJson = False,
    stack: StackName = _STACK,
    region: Region = None,
    profile: Profile = None,
) -> None:
    """Print the team and its settings as a configuration file."""
    from deskmate.cli import reports
    from deskmate.cli.deployment import deployed

    with deployed(stack, region, profile):
        reports.export(folder, as_json=as_json)


@app.command()
def agents(
    as_json: AsJson = False,
    stack: StackName = _STACK,
    region: Region = None,
    profile: Profile = None,
) -> None:
    """List the Agents."""
    from deskmate.cli import reports
    from deskmate.cli.deployment import deployed

    with deployed(stack, region, profile) as deployment:
        reports.agents(deployment, as_json=as_json)


@app.command()
def runs(
    agent: Annotated[str | None, typer.Option(metavar="HANDLE", help="Only this Agent's.")] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=100_000, help="How many.")] = 20,
    as_json: AsJson = False,
    stack: StackName = _STACK,
    region: Region = None,
    profile: Profile = None,
) -> None:
    """List the latest runs, newest first."""
    from deskmate.cli import reports
    from deskmate.cli.deployment import deployed

    with deployed(stack, region, profile) as deployment:
        reports.runs(deployment, agent, limit, as_json=as_json)


@app.command()
def usage(
    month: Annotated[
        str | None, typer.Option(metavar="YYYY-MM", help="By default this one.")
    ] = None,
    as_json: AsJson = False,
    stack: StackName = _STACK,
    region: Region = None,
    profile: Profile = None,
) -> None:
    """Show a month's runs and cost, by Agent and by person."""
    from deskmate.cli import reports
    from deskmate.cli.deployment import deployed

    with deployed(stack, region, profile) as deployment:
        reports.usage(deployment, month, as_json=as_json)


@app.command()
def pause(
    handle: Handle = None, stack: StackName = _STACK, region: Region = None, profile: Profile = None
) -> None:
    """Stop an Agent, or all of them, from answering."""
    from deskmate.cli.deployment import deployed
    from deskmate.manage import pausing

    with deployed(stack, region, profile):
        pausing.pause(handle)
    say(f"Paused {handle or 'the workspace'}.")


@app.command()
def resume(
    handle: Handle = None, stack: StackName = _STACK, region: Region = None, profile: Profile = None
) -> None:
    """Undo a pause."""
    from deskmate.cli.deployment import deployed
    from deskmate.manage import pausing

    with deployed(stack, region, profile):
        pausing.resume(handle)
    say(f"Resumed {handle or 'the workspace'}.")


@app.command()
def manifest(
    url: Annotated[
        str,
        typer.Option("--url", metavar="URL", help="Where Slack can reach the stack, or a tunnel."),
    ],
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The stack's PublicUrl, if it has one.")
    ] = None,
) -> None:
    """Print the Slack app's manifest as JSON."""
    from deskmate.slack.manifest import EVENTS_PATH, manifest

    for option, given in (("--url", url), ("--public-url", public_url)):
        if given is not None and not re.fullmatch(r"https?://[^\s/?#][^\s?#]*", given):
            fail(
                f"{option} takes an address such as https://example.com, with no query.", BAD_INPUT
            )
    say(json.dumps(manifest(url.rstrip("/").removesuffix(EVENTS_PATH), public_url), indent=2))


@app.command()
def schema() -> None:
    """Print the configuration file's JSON Schema."""
    from deskmate.manage.schema import json_schema

    say(json.dumps(json_schema(), indent=2))
