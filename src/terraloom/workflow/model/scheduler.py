"""Run work for many stacks at once, each after those that it needs."""

from __future__ import annotations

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
    from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

    waiting = {name: set(others) & needs.keys() for name, others in needs.items()}
    running: dict[Future[Result], str] = {}
    results: dict[str, Result] = {}
    with ThreadPoolExecutor(limit := parallelism if parallelism > 0 else len(needs) + 1) as pool:
        while waiting or running:
            for name in [name for name in waiting if waiting[name] <= results.keys()][: limit - len(running)]:
                del waiting[name]
                running[pool.submit(work, name, results)] = name
            # In short waits, because on Windows a long one holds back signal handlers.
            for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                results[running.pop(future)] = future.result()
    return {name: results[name] for name in needs}
