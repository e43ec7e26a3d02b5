"""One installed engine, and the ways to run it in a folder."""

from __future__ import annotations

import json
import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from terraloom._version import __version__
from terraloom.engine import plugin_cache
from terraloom.engine.home import settings_files
from terraloom.engine.lockfiles import Kind as Kind
from terraloom.engine.process import Finished, Stop, run_attached, run_process
from terraloom.errors import EngineError
from terraloom.project.versions import is_in_range

if TYPE_CHECKING:
    from terraloom.engine.shared_providers import SharedProviders

Folder = str | os.PathLike[str]
Event = dict[str, Any]
Changes = Mapping[str, str | None]  # To the environment; None removes a variable.

TITLES: dict[Kind, str] = {"opentofu": "OpenTofu", "terraform": "Terraform"}
PROGRAMS: dict[Kind, str] = {"opentofu": "tofu", "terraform": "terraform"}
COLOUR = re.compile(r"\x1b\[[\d;]*m")
OLDEST: dict[Kind, str] = {"opentofu": "1.9", "terraform": "1.5"}
_REATTACH = "TF_REATTACH_PROVIDERS"
# These never configure a provider.
_ONLY_ASKING = ("validate", "show")


class Engine:
    """OpenTofu or Terraform at `path`. Setting `stop` interrupts whatever it is running, once."""

    def __init__(self, path: str, stop: Stop | None = None) -> None:
        self.path = path
        self.stop = stop or Stop()
        self.on_command: Callable[[Folder, tuple[str, ...]], None] | None = None
        self._shared: SharedProviders | None = None
        self._sharing = threading.Lock()
        self._may_share = False

    @contextmanager
    def sharing_providers(self) -> Iterator[None]:
        """Meanwhile, `validate` and `show` are answered by providers that stay running."""
        self._may_share = True
        try:
            yield
        finally:
            self._may_share = False
            self._end_shared()

    @cached_property
    def has_own_providers(self) -> bool:
        """Whether the user has put providers of their own in the place of those that are locked."""
        for file in settings_files(opentofu=self.kind == "opentofu"):
            with suppress(OSError):
                if b"dev_overrides" in file.read_bytes():
                    return True
        return bool(os.environ.get(_REATTACH))

    @cached_property
    def kind(self) -> Kind:
        # Asking costs a process, so a program that has the usual name, links resolved, is believed.
        name = os.path.basename(os.path.realpath(self.path)).lower().removesuffix(".exe")
        for kind, program in PROGRAMS.items():
            if name == program:
                return kind
        return "opentofu" if self._banner[0] == TITLES["opentofu"] else "terraform"

    @property
    def version(self) -> str:
        return self._banner[1]

    @property
    def title(self) -> str:
        return TITLES[self.kind]

    def check_version(self, version: str = "") -> None:
        """Raise EngineError if it is too old. Asking costs a process, so give a `version` that is known."""
        if not is_in_range(version := version or self.version, f">={OLDEST[self.kind]}"):
            raise EngineError(
                f"{self.title} {version} is too old: terraloom needs {OLDEST[self.kind]} or later. "
                "Upgrade it, or name another engine with TERRAFORM_BINARY_NAME or the `engine` setting.",
                where=self.path,
            )

    def run(self, folder: Folder, *arguments: str, env: Changes | None = None) -> str:
        """The standard output of a command that must succeed."""
        return self._output(arguments[0], self.call(folder, *arguments, env=env))

    def call(
        self,
        folder: Folder,
        *arguments: str,
        env: Changes | None = None,
        on_line: Callable[[str], None] | None = None,
    ) -> Finished:
        """Run a command, and leave its exit code to the caller."""
        with plugin_cache.using(self._cache, self.stop):
            if self._may_share and arguments[0] in _ONLY_ASKING and not self.has_own_providers:
                done = self._ask(Path(folder), arguments, env or {})
            else:
                done = self._call(folder, arguments, env, on_line)
        if done.code == 1 and not self.stop.requested:
            self.check_version()  # An old engine fails in ways that do not point at its age.
        return done

    def stream(
        self, folder: Folder, *arguments: str, on_event: Callable[[Event], None], env: Changes | None = None
    ) -> Finished:
        """Run a command that was given `-json`, passing on each event as it is written.

        Any other line, as a remote run has them, becomes an event of the type "text".
        """

        def parse(line: str) -> None:
            try:
                event = json.loads(line)
            except ValueError:
                event = None
            if not isinstance(event, dict):
                event = {"type": "text", "@message": line}
            elif event.get("type") == "version" and arguments[0] == "plan":
                self.check_version(event.get(PROGRAMS[self.kind], ""))
            on_event(event)

        return self.call(folder, *arguments, env=env, on_line=parse)

    def init(
        self, folder: Folder, *arguments: str, env: Changes | None = None, without: Sequence[str] = ()
    ) -> str:
        """Run `init`, without prompts, through the shared plugin cache.

        It leaves out the providers in `without`, also from the lock file, and then waits for no other `init`.
        """
        self.check_version()
        command = ("init", "-input=false", "-no-color", *arguments)
        if without:
            from terraloom.engine.shared_providers import left_alone

            apart = {_REATTACH: left_alone(without), plugin_cache.VARIABLE: self._spare_cache(folder)}
            return self._output("init", self._call(folder, command, {**apart, **(env or {})}))
        if self._cache is None:
            return self._output("init", self._call(folder, command, env))
        self._end_shared()  # They would keep it out of the cache.
        with plugin_cache.installing(self._cache, self.stop) as free:
            cache = {plugin_cache.VARIABLE: self._cache if free else self._spare_cache(folder)}
            return self._output("init", self._call(folder, command, {**cache, **(env or {})}))

    def attach(self, folder: Folder, *arguments: str, env: Changes | None = None) -> int:
        """Run the user's own command on this process's input and output, and return its exit code."""
        # The command may be an `init`, which must not write to the cache unguarded.
        cache = self._spare_cache(folder) if "init" in arguments else ""
        environment = self._environment({plugin_cache.VARIABLE: cache, **(env or {})})
        with plugin_cache.using(self._cache, self.stop):
            return run_attached([self.path, *arguments], folder, environment, self.stop)

    def _ask(self, folder: Path, arguments: tuple[str, ...], env: Changes) -> Finished:
        from terraloom.engine.shared_providers import SharedProviders

        with self._sharing:
            self._shared = self._shared or SharedProviders(lambda: plugin_cache.using(self._cache, self.stop))
        data = env.get("TF_DATA_DIR") or ".terraform"
        with self._shared.serving(folder, data, self._environment({})) as served:
            # What is left to the engine is to read the schema, and much of that is collecting garbage.
            given = {"GOGC": os.environ.get("GOGC", "300"), **env, _REATTACH: served}
            # Only a success is believed: a provider that runs elsewhere may miss a file, or have ended.
            if served and not (done := self._call(folder, arguments, given)).code:
                return done
        return self._call(folder, arguments, env)

    def _end_shared(self) -> None:
        if self._shared:
            self._shared.end_if_idle()

    def _call(
        self,
        folder: Folder,
        arguments: tuple[str, ...],
        env: Changes | None = None,
        on_line: Callable[[str], None] | None = None,
    ) -> Finished:
        if self.on_command:
            self.on_command(folder, arguments)
        # These are meant for the commands that the user thinks of, and ours are others: a deploy is a `plan`
        # and the `apply` of its file, and so is a destroy. Whoever plans has read them.
        flags = (name for name in os.environ if name.upper().startswith("TF_CLI_ARGS"))
        unset = dict.fromkeys(name for name in flags if name.upper() != "TF_CLI_ARGS_INIT")
        environment = self._environment({**unset, "TF_IN_AUTOMATION": "1", **(env or {})})
        return run_process([self.path, *arguments], folder, environment, self.stop, on_line)

    def _output(self, command: str, finished: Finished) -> str:
        if finished.code == 0:
            return finished.stdout
        self.stop.check()
        said = COLOUR.sub("", finished.stderr.strip() or finished.stdout.strip())
        raise EngineError(f"`{os.path.basename(self.path)} {command}` failed.", said)

    def _environment(self, changes: Changes) -> dict[str, str]:
        agent = f"{os.environ.get('TF_APPEND_USER_AGENT', '')} terraloom/{__version__}".strip()
        environment = {"CHECKPOINT_DISABLE": "1", **os.environ, "TF_APPEND_USER_AGENT": agent}
        environment.pop("TF_DATA_DIR", None)  # Stacks that shared one would share one backend.
        if os.path.isfile(settings := environment.get("TF_CLI_CONFIG_FILE", "")):
            # From a stack's folder the engine would miss a relative path, and go on without its mirrors.
            environment["TF_CLI_CONFIG_FILE"] = os.path.abspath(settings)
        return {name: value for name, value in {**environment, **changes}.items() if value is not None}

    def _spare_cache(self, folder: Folder) -> str:
        """What keeps an `init` out of the shared cache. Given none, it would take that of its settings."""
        if not self._configured_cache:
            return ""
        os.makedirs(
            spare := os.path.abspath(os.path.join(folder, ".terraform", "plugin-cache")), exist_ok=True
        )
        return spare

    @cached_property
    def _configured_cache(self) -> str:
        return plugin_cache.configured_folder(opentofu=self.kind == "opentofu")

    @cached_property
    def _cache(self) -> str | None:
        return plugin_cache.cache_folder(self._configured_cache)

    @cached_property
    def _banner(self) -> tuple[str, str]:
        said = self._output("version", self._call(".", ("version",)))
        if found := re.search(r"^(OpenTofu|Terraform) v(\d+\.\d+\S*)", said, re.MULTILINE):
            return found[1], found[2]
        raise EngineError(
            f"{self.path} is neither OpenTofu nor Terraform.", "Name one of those as the engine."
        )
