"""Random days in a project's life, on the real engine: nothing is lost, orphaned or made twice unasked.

What exists is known apart from any state: a provisioner logs each creation, and the engine's events each
deletion. At a stop, a careful user either gives up for now or takes the way on that the message names.
`TERRALOOM_MODEL_SEEDS=100-150 pytest -m slow tests/workflow/test_model.py` runs more.
"""

import os
import random
import re
import shutil
from collections import Counter
from dataclasses import dataclass, field

import pytest
from cli_support import Sandbox

from terraloom.errors import GuardError, ReviewError, RunError
from terraloom.workflow import Observer, Options, Project

STEPS = "add add edit rename remove remove_stack change_backend switch_workspace clone clean roll_back kill"


@dataclass
class Thing:
    key: str
    is_protected: bool
    size: int = 0
    names: int = 1  # How many it has had.
    moves: int = 1  # Up to which of those the program says so.

    def address(self, number):
        return f"terraform_data.{self.key}_{number}"

    def code(self, log):
        command = f'echo ${{terraform.workspace}} {self.key} ${{self.id}} >> "{log}"'
        yield f"all.append(DataResource(s, '{self.key}_{self.names}', input=['{self.key}', {self.size}]))"
        yield f"all[-1].add_override('provisioner', [{{'local-exec': {{'command': {command!r}}}}}])"
        yield from ["protect(all[-1])"] * self.is_protected
        for n in range(1, self.moves):
            old, new = self.address(n), self.address(n + 1)
            yield f"TerraformMoved(s, '{self.key}-{n}', from_='{old}', to='{new}')"


@dataclass
class Part:
    backend: str = "default"
    things: list = field(default_factory=list)
    removed: list = field(default_factory=list)
    is_in_app: bool = True


class Model(Observer):
    def __init__(self, seed, folder, engine, monkeypatch, server=None):
        self.random, self.folder, self.engine, self.monkeypatch = (
            random.Random(seed),
            folder,
            engine,
            monkeypatch,
        )
        self.backends = {
            "default": "",
            "beside": "LocalBackend(s, path=os.path.abspath(f'{s.node.id}.tfstate'))",
            "in_output": "LocalBackend(s, path='here.tfstate')",
            "shared": f"LocalBackend(s, path=(p := '{folder}/' + s.node.id), workspace_dir=p + '.d')",
            **{
                name: f"PgBackend(s, conn_str={server!r}, schema_name=f'{name}_{{s.node.id}}')"
                for name in (("schema_a", "schema_b") if server else ())
            },
        }
        self.parts, self.count, self.story = {"s0": Part()}, 0, []
        self.checkouts = [Sandbox(folder / "checkout0", engine)]
        self.box, self.workspace, self.kills = self.checkouts[0], "default", 0
        self.exists, self.stops = {}, Counter()  # Ids by workspace and key.
        self.copies = {}  # Every version of each local state file, by its path in a checkout.
        for name, value in self.box.env.items():
            monkeypatch.setenv(name, value)
        self.add()

    def live(self):
        return [name for name, part in self.parts.items() if part.is_in_app]

    def part(self):
        return self.parts[self.random.choice(self.live())]

    def add(self):
        self.count += 1
        self.part().things.append(Thing(f"k{self.count}", self.random.random() < 0.5))

    def edit(self):
        # An unprotected thing that is both renamed and edited is simply another thing.
        for thing in self.part().things:
            thing.size += thing.is_protected

    def rename(self):
        if things := self.part().things:
            self.random.choice(things).names += 1

    def remove(self):
        if (part := self.part()).things:
            part.removed.append(part.things.pop(self.random.randrange(len(part.things))))

    def remove_stack(self):
        if len(self.live()) > 1:
            self.part().is_in_app = False
        else:
            self.parts[f"s{len(self.parts)}"] = Part(self.random.choice(list(self.backends)))
            self.add()

    def change_backend(self):
        self.part().backend = self.random.choice(list(self.backends))

    def switch_workspace(self):
        self.workspace = self.random.choice(["default", "prod"])

    def clone(self):
        """Commit, and go on in a new checkout or in an old one that has pulled."""
        if len(self.checkouts) < 2 or self.random.random() < 0.5:
            self.checkouts.append(Sandbox(self.folder / f"checkout{len(self.checkouts)}", self.engine))
            other = self.checkouts[-1]
        else:
            other = self.random.choice([box for box in self.checkouts if box is not self.box])
        shutil.rmtree(other.root / "terraloom-locks", ignore_errors=True)
        if (self.box.root / "terraloom-locks").exists():
            shutil.copytree(self.box.root / "terraloom-locks", other.root / "terraloom-locks")
        self.box = other

    def clean(self):
        shutil.rmtree(self.box.root / "cdktf.out", ignore_errors=True)

    def roll_back(self):
        if present := [name for name in self.copies if (self.box.root / name).exists()]:
            name = self.random.choice(present)
            (self.box.root / name).write_bytes(self.random.choice(self.copies[name]))

    def kill(self):
        self.add()
        self.kills += 1
        self.monkeypatch.setenv("KILL", "1")
        self.attempt(self.deploying, {})
        self.monkeypatch.delenv("KILL")

    def write(self):
        lines = []
        for name in self.live():
            part = self.parts[name]
            lines += [f"s = stack({name!r}); all = []", self.backends[part.backend]]
            lines += [line for thing in part.things for line in thing.code(self.folder / "made")]
            kill = {"type": "local-exec", "command": '[ -z "$KILL" ] || { sleep 0.1; kill -9 $PPID; }'}
            last = f"input={name!r}, triggers_replace={{'n': {self.kills}}}, provisioners=[{kill}]"
            lines.append(f"DataResource(s, 'last', depends_on=all, {last})")
        self.box.write("\n".join(lines))

    def progress(self, event):
        if (event.action, event.state) == ("delete", "done") and (key := re.search(r"k\d+", event.address)):
            self.deleted.append(key[0])

    def deploying(self, project, options):
        project.deploy("*", approve=True, reviewer=None, options=options)
        wanted = {thing.key for name in self.live() for thing in self.parts[name].things}
        self.take_stock()
        assert {key for workspace, key in self.exists if workspace == self.workspace} == wanted, "orphaned"

    def attempt(self, command, flags):
        """Run a command, and return the error that stopped it."""
        self.write()
        self.monkeypatch.setenv("TF_WORKSPACE", self.workspace)
        self.deleted, before, stop = [], self.local_states(), None
        try:
            command(Project(self.box.root, observer=self), Options(**flags))
        except (GuardError, ReviewError, RunError) as error:
            stop = error
        self.story.append(f"  {flags} {stop or 'done'}")
        self.take_stock()
        after = self.local_states()
        for name in before.keys() - after.keys():
            self.copies.pop(name, None)
        for name, content in after.items():
            if content != before.get(name):
                self.copies.setdefault(name, []).append(content)
        assert not [file for file in self.box.root.glob("cdktf.out/**/*.tfstate") if self.is_state(file)]
        return stop

    def is_state(self, file):
        return not file.is_symlink() and ".terraform" not in file.parts

    def local_states(self):
        files = [*self.box.root.glob("*.tfstate"), *self.box.root.glob("*.tfstate.d/**/*.tfstate")]
        return {
            file.relative_to(self.box.root): file.read_bytes()
            for file in sorted(files)
            if file.stat().st_size
        }

    def take_stock(self):
        wanted = {thing.key for name in self.live() for thing in self.parts[name].things}
        while self.deleted:
            key = self.deleted.pop()
            assert key not in wanted, f"{key} was lost"
            self.exists.pop((self.workspace, key), None)
        made = self.folder / "made"
        for workspace, key, id in map(str.split, made.read_text().splitlines() if made.exists() else ()):
            assert self.exists.setdefault((workspace, key), id) == id, f"{key} was made twice"
        made.unlink(missing_ok=True)

    def insist(self, command):
        """Take each way on, until the command succeeds."""
        flags = {}
        for _ in range(12):
            if not (stop := self.attempt(command, flags)):
                return
            self.stops[self.way_on(stop, flags)] += 1
        pytest.fail("there is no way on")

    def way_on(self, stop, flags):
        said = str(stop)
        things = [thing for part in self.parts.values() for thing in part.things]
        if isinstance(stop, ReviewError):
            if any(thing.moves < thing.names for thing in things):
                for thing in things:
                    thing.moves = thing.names
                return "moved"
            flags["allow_disruption"] = [f"*.{t.key}_*" for part in self.parts.values() for t in part.removed]
            return "allowed"
        name = re.search(r'stack "(\w+)"', said)[1]
        if "has left the app" in said:
            self.destroy(name)
            return "destroyed"
        if "that the state lacks" in said:
            self.mend(name, re.findall(r"^  (terraform_data\.\w+)", said, re.MULTILINE))
            return "mended"
        if "The old state has" in said:
            flags["migrate_state"] = True
            return "migrated"
        assert re.search("is older than|no longer in its backend", said), said
        for file, versions in self.copies.items():
            (self.box.root / file).parent.mkdir(parents=True, exist_ok=True)
            (self.box.root / file).write_bytes(versions[-1])
        return "restored"

    def destroy(self, name):
        """From a commit that has the stack, with nothing left in it."""
        part = self.parts[name]
        part.removed, part.things, part.is_in_app = part.removed + part.things, [], True
        self.insist(lambda project, options: project.destroy(name, approve=True, options=options))
        part.is_in_app = False

    def mend(self, name, addresses):
        """Import them, if the program still has those names. Or delete them by hand, and say so."""
        things = self.parts[name].things
        keys = [re.search(r"k\d+", address)[0] for address in addresses if not address.endswith(".last")]
        if len(keys) == len(addresses) and {*addresses} <= {t.address(1) for t in things if t.names == 1}:
            for key, address in zip(keys, addresses, strict=True):
                command = ["import", address, self.exists[self.workspace, key]]
                assert not self.attempt(lambda project, _: project.exec(name, command), {})  # noqa: B023
            return
        for key in keys:
            self.exists.pop((self.workspace, key), None)
        self.attempt(lambda project, options: project.plan(name, options=options), {"reconfigure": True})

    def run(self, steps):
        try:
            for _ in range(steps):
                for step in self.random.choices(STEPS.split(), k=self.random.randint(1, 3)):
                    self.story.append(step)
                    getattr(self, step)()
                self.story.append(f"in {self.box.root.name}, {self.workspace}: {self.parts}")
                luck = self.random.random()
                if luck < 0.15:
                    self.attempt(lambda project, options: project.plan("*", options=options), {})
                elif luck < 0.3:
                    self.attempt(self.deploying, {})
                else:
                    self.insist(self.deploying)
            for self.workspace in ("default", "prod"):
                self.insist(self.deploying)
        except BaseException:
            print("\n".join(self.story))
            raise
        return self.stops


def test_a_few_days(tmp_path, monkeypatch):
    stops = Model(0, tmp_path, "tofu", monkeypatch).run(6)
    assert len(stops) >= 3, "this seed no longer meets the guards"


FIRST, LAST = map(int, os.environ.get("TERRALOOM_MODEL_SEEDS", "1-2").split("-"))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
def test_many_days(tmp_path, monkeypatch, engine, seed, database):
    print(Model(f"{seed} {engine}", tmp_path, engine, monkeypatch, database).run(15))
