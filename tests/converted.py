"""Convert HCL, and run the program in this process."""

from terraloom import App
from terraloom.convert import convert_source


def program(source):
    return convert_source(source.encode()).program.source


def configuration(source):
    namespace = {"__name__": "converted"}
    exec(compile(program(source), "main.py", "exec"), namespace)
    return namespace["MainStack"](App(), "main").to_terraform()
