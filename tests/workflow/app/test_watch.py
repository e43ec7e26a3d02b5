import time

import pytest

from terraloom.project import find_settings
from terraloom.workflow import Project
from terraloom.workflow.app.watch import Sources, changes

PROGRAM = """
    open("build/stamp.py", "w").write(os.urandom(8).hex())
    main = stack("main")
    TerraformAsset(main, "code", path="build")
    TerraformHclModule(main, "queue", source="../queue")
"""


@pytest.fixture
def root(box):
    for name in ("build/handler.js", "../queue/main.tf", "notes.txt"):
        (box.root / name).parent.mkdir(exist_ok=True)
        (box.root / name).write_text("\n")
    return box.write(PROGRAM).root


def test_modules_and_assets_are_followed_and_the_apps_own_writes_are_not(root):
    turns = changes(find_settings(root))
    assert next(turns) == []
    for name in ("build/handler.js", "../queue/main.tf", "main.py"):
        Project(root).synth()
        time.sleep(0.03)
        (root / "notes.txt").write_text(name)
        with (root / name).open("a") as file:
            file.write("\n")
        assert next(turns) == [name]


def test_a_file_that_every_run_rewrites_comes_to_rest_unless_a_person_has_edited_it(root):
    def run_that_writes(text):
        started = time.time()
        time.sleep(0.03)
        (root / "cdktf.out/manifest.json").touch()
        time.sleep(0.03)
        file.write_text(text)
        sources.after_run(started, time.time())
        return sources.edited([file])

    Project(root).synth()
    sources, file = Sources(find_settings(root)), root / "build/log"
    assert [run_that_writes(text) for text in "abc"] == [["build/log"], [], []]
    time.sleep(0.03)
    file.write_text("by hand")
    assert sources.edited([file]) == ["build/log"]
    assert [run_that_writes(text) for text in "dde"] == [["build/log"], [], ["build/log"]]
