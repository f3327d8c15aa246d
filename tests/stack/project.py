"""Where the stack's files and builds are."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from cfnlint.decode import cfn_yaml

ROOT = Path(__file__).parents[2]
TEMPLATE = cfn_yaml.load(str(ROOT / "template.yaml"))
RESOURCES = TEMPLATE["Resources"]
GLOBALS = TEMPLATE["Globals"]["Function"]
FUNCTIONS = {
    str(name): resource["Properties"]
    for name, resource in RESOURCES.items()
    if resource["Type"] == "AWS::Serverless::Function"
}


def properties(name):
    return RESOURCES[name]["Properties"]


def layers(function):
    return [layer["Ref"] for layer in GLOBALS["Layers"] + FUNCTIONS[function].get("Layers", [])]


def made(path):
    """Something that `make test` makes before it runs the tests."""
    if not (ROOT / path).exists():
        pytest.skip(f"{path} is missing: `make test` makes it")
    return ROOT / path


def lambda_python(function, stack, local_aws):
    """A Python, and variables that give it only the code and settings in the template."""
    build = made(".aws-sam/local")
    path = [build / function, *(build / layer / "python" for layer in layers(function))]
    declared = {
        *GLOBALS["Environment"]["Variables"],
        *FUNCTIONS[function].get("Environment", {}).get("Variables", {}),
        *("SLACK_API_URL", "ANTHROPIC_BASE_URL"),
    }
    environ = {
        **local_aws.environ,
        **{name: value for name, value in stack.environ.items() if name in declared},
        "PYTHONPATH": ":".join(map(str, path)),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    return made(".tools/runtime/bin/python"), environ


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(command, port, **options):
    """Run a server of ours, with its children, and give its origin once it listens."""
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            while process.poll() is None and not _listens(port):
                time.sleep(0.05)
            assert process.poll() is None, "the server ended before it listened"
            yield f"http://127.0.0.1:{port}"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout
