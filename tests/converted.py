"""Convert HCL, and run what comes of it."""

import sys

from support import run

from terraloom import App
from terraloom.convert import convert_source
from terraloom.project import load_settings


def program(source):
    return convert_source(source.encode()).program.source


def configuration(source):
    namespace = {"__name__": "converted"}
    exec(compile(program(source), "main.py", "exec"), namespace)
    return namespace["MainStack"](App(), "main").to_terraform()


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def deploy(engine, folder, *options):
    run(engine, "init", "-input=false", *options, cwd=folder)
    run(engine, "apply", "-input=false", "-auto-approve", cwd=folder)


def synthesize(project):
    run(sys.executable, "main.py", cwd=project)
    return project / load_settings(project).output / "stacks" / "main"


def assert_empty_plan(engine, project):
    folder = synthesize(project)
    run(engine, "init", "-input=false", cwd=folder)
    run(engine, "plan", "-input=false", "-no-color", "-detailed-exitcode", cwd=folder)
