"""What `deskmate dev` runs: the real handlers, with a stand-in for each service that is not set."""

import errno
import logging
import os
import socket
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from deskmate.aws.telemetry import logger
from deskmate.lambdas.start import settle_heap
from deskmate.manage.config import load
from deskmate.manage.errors import ManageError
from deskmate.playground.cloud.serving import HOST
from deskmate.playground.demo import stand_in, tour
from deskmate.playground.demo.workspace import without_channels
from deskmate.playground.parts import Parts, Service
from deskmate.slack.api import SLACK_API_URL, SlackApi, SlackError, Trouble
from deskmate.slack.manifest import EVENTS_PATH


class CannotStartError(Exception):
    """The message names the cause, for the person at the terminal."""


@dataclass(frozen=True)
class Running:
    url: str
    slack: str
    model: str
    warnings: tuple[str, ...]


@contextmanager
def playground(port: int, config_path: Path | None) -> Iterator[Running]:
    """Run until the block ends. Raises CannotStartError."""
    with ExitStack() as opened:
        try:
            running = _start(opened, _checked(port, config_path))
        except ManageError as error:
            raise CannotStartError(str(error)) from error
        except SlackError as error:
            raise CannotStartError(_explain(error)) from error
        except OSError as error:
            cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
            raise CannotStartError(
                f"Cannot listen on port {port}: {cause}. Choose another with --port."
            ) from error
        yield running


def _checked(port: int, config_path: Path | None) -> Parts:
    """Whatever is likely to be wrong is found here, before the slow part of starting."""
    slack = _outside(os.environ, "SLACK_API_URL", "SLACK_BOT_TOKEN", "SLACK_SIGNING_SECRET")
    # Taken out of the environment, where the pair would switch on Bolt's own OAuth flow.
    client = [os.environ.pop(f"SLACK_CLIENT_{part}", "").strip() for part in ("ID", "SECRET")]
    model = _outside(os.environ, "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY")
    config = load(config_path or tour.TEAM)
    socket.create_server((HOST, port)).close()
    if slack:
        token = slack.secrets[0]
        SlackApi(lambda: token, slack.url or SLACK_API_URL).read("auth.test")
        slack = Service(slack.url, (*slack.secrets, *client))
        config = config if config_path else without_channels(config)
    switches = {name: value for name, value in os.environ.items() if name.startswith("SLACK_TAG_")}
    return Parts(config, config_path is None, slack, model, switches, port)


def _start(opened: ExitStack, parts: Parts) -> Running:
    # Imported late, because moto and the SDKs take seconds and a refusal should not.
    from deskmate.playground.assembly import assemble
    from deskmate.playground.cloud.aws import LocalAws
    from deskmate.playground.rehearsal import rehearse

    _keep_the_terminal_readable()
    aws = opened.enter_context(LocalAws())
    rehearse(aws)
    assembled = assemble(opened, aws, parts)
    # They also leave a large heap, and walking it again would stall a turn.
    settle_heap()
    # Every function and stand-in shares this interpreter, and by default each hand-over between
    # two of them can wait 5 ms.
    sys.setswitchinterval(0.0005)
    url, slack, model = assembled.stack.url, parts.slack, parts.model
    return Running(
        url,
        slack=f"yours; point it at {url}{EVENTS_PATH}" if slack else "built in, on that page",
        model=_name(model) if model else f"{stand_in.LABEL}; set ANTHROPIC_API_KEY for Claude",
        warnings=assembled.warnings,
    )


def _outside(environ: Mapping[str, str], url_name: str, *secret_names: str) -> Service | None:
    """The service that the variables describe, or None if its credentials are not set."""
    values = {name: environ.get(name, "").strip() for name in (*secret_names, url_name)}
    given = [name for name in secret_names if values[name]]
    if not given:
        return None
    if missing := [name for name in secret_names if name not in given]:
        raise CannotStartError(
            f"{given[0]} is set but {missing[0]} is not. Set {' and '.join(missing)}, or unset "
            f"{' and '.join(given)} to use the built-in stand-in."
        )
    if (url := values[url_name]) and not url.startswith(("http://", "https://")):
        raise CannotStartError(f"{url_name} must start with http:// or https://.")
    return Service(url.rstrip("/") + "/" if url else None, tuple(values[n] for n in secret_names))


def _keep_the_terminal_readable() -> None:
    os.environ["POWERTOOLS_METRICS_DISABLED"] = "true"
    logger.setLevel(logging.WARNING)


def _name(model: Service) -> str:
    return f"the server at {urlsplit(model.url).hostname}" if model.url else "Claude"


def _explain(error: SlackError) -> str:
    if error.code == "no_response":
        return "Slack did not answer. Check the network, and SLACK_API_URL if it is set."
    if error.trouble is Trouble.DISCONNECTED:
        return f"Slack refused SLACK_BOT_TOKEN ({error}). Copy the app's current bot token."
    return f"Slack refused a call ({error})."
