"""`deskmate dev`: the whole product on this machine."""

import signal
import sys
import time
import webbrowser
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from deskmate.cli.output import BAD_INPUT, FAILED, fail, say, warn

_PLAYGROUND_EXTRA = ("flask", "flask_cors", "moto")


def dev(
    port: Annotated[
        int,
        typer.Option(metavar="N", min=0, max=65535, help="The loopback port; 0 picks a free one."),
    ] = 3000,
    config: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A configuration file to apply instead of the demo team."
        ),
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open the page.")] = False,
) -> None:
    """Run Deskmate on this machine, with no account needed.

    Stand-ins take the place of whatever has no credentials.
    """
    if not all(find_spec(module) for module in _PLAYGROUND_EXTRA):
        fail('deskmate dev needs the playground extra. In a checkout: pip install ".[playground]"')
    # A service manager's SIGTERM ends the run in the same good order as Ctrl-C.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with suppress(KeyboardInterrupt):
        _serve(port, config, open_browser=not no_browser)


def _serve(port: int, config: Path | None, *, open_browser: bool) -> None:
    # Imported late: moto is slow to load, optional, and no other command needs it.
    from deskmate.manage.yaml_file import ConfigError
    from deskmate.playground.dev import CannotStartError, playground

    try:
        with playground(port, config) as running:
            for warning in running.warnings:
                warn(warning)
            say(f"Deskmate is ready at {running.url}", "green")
            say(f"  Slack  {running.slack}")
            say(f"  Model  {running.model}")
            say("State is not kept: it is gone when you stop with Ctrl-C.")
            if open_browser:
                webbrowser.open(running.url)
            # In slices, since a signal that lands on another thread does not end an untimed wait.
            while True:
                time.sleep(0.5)
    except CannotStartError as error:
        fail(str(error), BAD_INPUT if isinstance(error.__cause__, ConfigError) else FAILED)
