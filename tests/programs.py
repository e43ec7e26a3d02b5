"""For tests that are terraloom programs: real bindings of the small providers, and ways to see the result."""

import importlib
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import support

from terraloom import App, TerraformOutput, TerraformStack, TerraformVariable, TerraloomError
from terraloom.project import Dependency
from terraloom.testing import synth
from terraloom.workflow.get import ensure_bindings

ensure_bindings(
    support.SCRATCH / "small",
    providers=[Dependency(f"hashicorp/{name}") for name in ("random", "local", "tls")],
)
sys.path.append(str(support.SCRATCH))
random, local, tls = (importlib.import_module(f"small.{name}") for name in ("random", "local", "tls"))

Pet, Password, Shuffle = random.pet.Pet, random.password.Password, random.shuffle.Shuffle
Integer, RandomProvider = random.integer.Integer, random.provider.RandomProvider
CertRequest, PrivateKey, TlsProvider = (
    tls.cert_request.CertRequest,
    tls.private_key.PrivateKey,
    tls.provider.TlsProvider,
)


def config(stack):
    return synth(stack).json


def written(stack, value):
    """A value as it stands in the stack's configuration."""
    output = TerraformOutput(stack, "probe", value=value)
    try:
        return config(stack)["output"]["probe"]["value"]
    finally:
        stack.node.try_remove_child(output.node.id)


def variable(stack, name, type=None, default=None):
    return TerraformVariable(stack, name, type=type, default=default)


def template_stack(app, name="legacy"):
    stack = TerraformStack(app, name)
    stack.node.set_context("terraloom:strings", "template")
    return stack


def folder_of(stack):
    return Path(App.of(stack).outdir, "stacks", stack.node.id).resolve()


def deploy(engine, *stacks):
    """Synthesize, apply the stacks in order, and return the last one's outputs."""
    App.of(stacks[0]).synth()
    return [support.apply(engine, folder_of(stack)) for stack in stacks][-1]


@contextmanager
def refused(*words, line=None):
    """The block must raise an error that names the calling test's file, and holds every word."""
    file = Path(sys._getframe(2).f_code.co_filename).name
    with pytest.raises(TerraloomError) as caught:
        yield
    message = str(caught.value)
    for word in (f"{file}:{line or ''}", *words):
        assert word in message
