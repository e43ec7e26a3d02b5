"""Run work for many stacks at once, each after those that it needs."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

from terraloom.engine.process import POLL_SECONDS

Result = TypeVar("Result")


def run_in_order(
    needs: Mapping[str, Collection[str]],
    work: Callable[[str, Mapping[str, Result]], Result],
    parallelism: int,
) -> dict[str, Result]:
    """Call `work(name, results so far)` for each name, earlier names first when several are ready.

    After an exception nothing more starts, and it is raised once the running calls have ended.
    """
    waiting = {name: set(others) & needs.keys() for name, others in needs.items()}
    results: dict[str, Result] = {}
    failures: list[BaseException] = []
    changed = threading.Condition()

    def take() -> str | None:
        with changed:
            while waiting and not failures:
                for name, others in waiting.items():
                    if others <= results.keys():
                        del waiting[name]
                        return name
                changed.wait()
            return None

    def serve() -> None:
        while (name := take()) is not None:
            try:
                results[name] = work(name, results)
            except BaseException as error:
                failures.append(error)
            with changed:
                changed.notify_all()

    count = min(parallelism, len(needs)) if parallelism > 0 else len(needs)
    workers = [threading.Thread(target=serve) for _ in range(count)]
    for worker in workers:
        worker.start()
    for worker in workers:
        # In short waits, because on Windows a long one holds back signal handlers.
        while worker.is_alive():
            worker.join(POLL_SECONDS)
    if failures:
        raise failures[0]
    return {name: results[name] for name in needs}
