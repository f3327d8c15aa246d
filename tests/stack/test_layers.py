"""The layers as `sam build` leaves them."""

import re

import pytest

from tests.model.talk import MODEL, user
from tests.stack.project import FUNCTIONS, ROOT, lambda_python, layers, made, run

LAYERS = layers("Turn")
PINS = sorted([*ROOT.glob("layers/*.txt"), *ROOT.glob("requirements/*.txt")])

# The magic number of Python 3.13, then the flag that says not to check the source.
UNCHECKED_313 = b"\xf3\r\r\n\x01\0\0\0"
ELF_ARM64 = b"\xb7\0"


def files(layer, pattern="*"):
    return [path for path in made(f".aws-sam/build/{layer}").rglob(pattern) if path.is_file()]


def head(path, size):
    with path.open("rb") as file:
        return file.read(size)


@pytest.mark.parametrize("layer", LAYERS)
def test_every_module_comes_with_bytecode_for_lambdas_python(layer):
    compiled = [
        source.parent / "__pycache__" / f"{source.stem}.cpython-313.pyc"
        for source in files(layer, "*.py")
    ]
    assert {head(path, 8) for path in compiled} == {UNCHECKED_313}


def test_native_code_is_built_for_arm64():
    libraries = [path for layer in LAYERS for path in files(layer, "*.so")]
    assert {head(path, 20)[18:] for path in libraries} == {ELF_ARM64}


def test_the_layers_fit_lambdas_size_limit():
    assert sum(path.stat().st_size for layer in LAYERS for path in files(layer)) < 250 * 2**20


def test_botocore_describes_just_the_services_that_the_functions_call():
    sources = "".join(path.read_text() for path in files("AppLayer", "*.py"))
    # Only the CLI asks CloudFormation.
    called = set(re.findall(r'\.client\("([\w-]+)"\)', sources)) - {"cloudformation"}
    data = made(".aws-sam/build/SmallLayer/python/botocore/data")
    assert {path.name for path in data.iterdir() if path.is_dir()} == {*called, "bedrock-runtime"}


def test_a_turns_layers_can_read_a_response_from_bedrock(stack, local_aws, model):
    """The model's SDK decodes the stream by botocore's description of the service."""
    model.bedrock_routing = "eu"
    model.script("Hello.")
    python, environ = lambda_python("Turn", stack, local_aws)
    script = f"""
from deskmate.model.claude import Claude
from deskmate.model.providers import Bedrock
from deskmate.model.request import Request
request = Request("{MODEL}", None, "Be brief.", [], [{user("Hi")}])
print(Claude(Bedrock("eu", "{model.url}")).step(request, lambda _: None, lambda: False).text)
"""
    assert run(python, "-c", script, env=environ) == "Hello.\n"


def test_the_playground_and_the_cli_are_never_deployed():
    packages = {path.name for path in made(".aws-sam/build/AppLayer/python/deskmate").iterdir()}
    assert "lambdas" in packages
    assert not packages & {"cli", "playground"}


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_function_starts_with_only_its_own_layers_and_variables(function, stack, local_aws):
    python, environ = lambda_python(function, stack, local_aws)
    assert run(python, "-c", "import app; print(callable(app.handler))", env=environ) == "True\n"


def test_the_layers_hold_what_any_deployed_module_imports(stack, local_aws):
    python, environ = lambda_python("Turn", stack, local_aws)
    script = """
import deskmate, importlib, pkgutil
for module in pkgutil.walk_packages(deskmate.__path__, "deskmate."):
    print(importlib.import_module(module.name).__name__)
"""
    assert "deskmate.lambdas.turn" in run(python, "-c", script, env=environ).split()


@pytest.mark.parametrize("pins", PINS, ids=lambda path: path.name)
def test_a_pin_is_a_name_and_a_version_with_no_address(pins):
    lines = pins.read_text().splitlines()
    assert lines
    assert [line for line in lines if not re.fullmatch(r"[\w-]+==[\w.]+( ; [^/]+)?", line)] == []


@pytest.mark.parametrize("pins", ["small.txt", "large.txt"])
def test_the_deployed_versions_are_the_tested_ones(pins):
    tested = (ROOT / "requirements/dev.txt").read_text().split()
    assert set((ROOT / "layers" / pins).read_text().split()) <= set(tested)
