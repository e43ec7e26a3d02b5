"""What a producer knows to be secret may reach the stacks that read it without the engine's mark."""

from collections.abc import Callable, Mapping, Sequence

from terraloom.errors import Interrupted, TerraloomError
from terraloom.plans.state import State
from terraloom.workflow.model.scheduler import run_in_order
from terraloom.workflow.model.stacks import Stack
from terraloom.workflow.stack.workdir import Context


def producers_of(stacks: Mapping[str, Stack], names: Sequence[str]) -> set[str]:
    """The stacks whose values can reach these, however many others pass them on."""
    found, waiting = set[str](), list(names)
    while waiting:
        if stack := stacks.get(waiting.pop()):
            waiting += stack.metadata["reads"].keys() - found
            found |= stack.metadata["reads"].keys()
    return found & stacks.keys()


def learn_producers_secrets(context: Context, names: Sequence[str], read: Callable[[str], State]) -> None:
    """Have `read` look at the state of each producer that is not in the run, and so tells no secrets.

    Also at those whose secret outputs a migrated program reads without marking them.
    """
    producers = producers_of(context.stacks, names)
    unmarked: dict[str, list[str]] = {}
    for reader in context.stacks.keys() & {*names, *producers}:
        for name, entry in context.stacks[reader].metadata["reads"].items():
            unmarked.setdefault(name, []).extend(entry.get("secrets", ()))

    def learn(name: str, _: object) -> None:
        try:
            outputs = read(name).outputs
            context.secrets.add([outputs[each].value for each in unmarked[name] if each in outputs])
        except Interrupted:
            raise
        except TerraloomError as error:
            text = "its state cannot be read, so of its secrets only those that are marked stay hidden."
            context.observer.warning(name, f"{text}\n{error}")

    wanted = sorted(name for name in producers if name not in names or unmarked[name])
    run_in_order(dict.fromkeys(wanted, ()), learn, context.options.parallelism)
