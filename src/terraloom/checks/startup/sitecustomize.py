"""Python runs this before the app, as its folder is on PYTHONPATH. So does any other Python that the app's
command starts, however old, and with or without terraloom.
"""

import os
import sys


def _start():
    # type: () -> None
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != folder]
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")  # The one that this one hides.
    except ImportError as error:
        if getattr(error, "name", "sitecustomize") != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)
        if sys.version_info >= (3, 11):  # noqa: UP036
            _check()


def _check():
    # type: () -> None
    try:
        from terraloom.checks.loading import check_this_process
    except ImportError:
        return
    check_this_process()


_start()
