"""`deskmate dev` as a person starts it: a process, its variables and what it prints."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

_MAIN = "from deskmate.cli.main import app; app()"
_COMMAND = [sys.executable, "-X", "faulthandler", "-c", _MAIN, "dev", "--no-browser"]


@dataclass
class Dev:
    """It is waited for only when first used, so several can start side by side."""

    process: subprocess.Popen

    @cached_property
    def banner(self):
        banner = ""
        while "State is not kept" not in banner:
            line = self.process.stdout.readline()
            assert line, f"deskmate dev ended early:\n{banner}"
            banner += line
        return banner

    @property
    def url(self):
        return re.search(r"ready at (\S+)", self.banner)[1]

    def stop(self, how):
        """Its exit code and what it printed after the banner, or its stacks if it hangs."""
        self.process.send_signal(how)
        try:
            self.process.wait(20)
        except subprocess.TimeoutExpired:
            self.process.send_signal(signal.SIGABRT)
        printed = self.process.stdout.read()
        return self.process.wait(), printed


def _environment(variables):
    services = ("SLACK_", "ANTHROPIC_", "POWERTOOLS_")
    return {k: v for k, v in os.environ.items() if not k.startswith(services)} | variables


@contextmanager
def dev(*arguments, **variables):
    with subprocess.Popen(
        [*_COMMAND, "--port", "0", *arguments],
        env=_environment(variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            yield Dev(process)
        finally:
            process.kill()


def refusal(*arguments, code=1, **variables):
    """What a start that must fail prints."""
    ended = subprocess.run(
        [*_COMMAND, "--port", "0", *arguments],
        env=_environment(variables),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (ended.returncode, ended.stdout) == (code, "")
    return ended.stderr


def slack_variables(slack):
    return {
        "SLACK_BOT_TOKEN": slack.bot_token,
        "SLACK_SIGNING_SECRET": slack.signing_secret,
        "SLACK_API_URL": slack.api_url,
    }
