"""The manual's examples run, its guides print what they show, and its links lead somewhere."""

import re
import sys

import guides
import pytest
from support import ROOT, run

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
GUIDES = [page for page in PAGES if page.parent.name == "guides" or page.stem == "getting-started"]
# The others start a big provider some ten times.
QUICK_GUIDES = {"getting-started", "refactoring"}
RUN_TESTS = "\n[test() for name, test in list(globals().items()) if name.startswith('test_')]\n"


def examples(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text(encoding="utf-8"))


def name(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


@pytest.mark.parametrize(
    "page",
    [pytest.param(page, marks=[] if page.stem in QUICK_GUIDES else pytest.mark.slow) for page in GUIDES],
    ids=name,
)
def test_a_guide_prints_what_it_shows(page, tmp_path):
    faults, _ = guides.follow(page, tmp_path)
    assert not faults, "\n".join(faults)


def test_a_guide_that_is_untrue_is_found_out(tmp_path):
    page = tmp_path / "page.md"
    steps = ["$ seq 5\n1\n...\n5", "$ seq 3\n1\n2", "$ false", "$ true  # exits with 3"]
    page.write_text("```console\n" + "\n".join(steps) + "\n```\n")
    faults, rewritten = guides.follow(page, tmp_path)
    assert [fault.split("`")[1] for fault in faults] == ["seq 3", "false", "true  # exits with 3"]
    assert "$ seq 5\n1\n...\n5\n$ seq 3\n1\n2\n3\n" in rewritten


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page) and page not in GUIDES], ids=name)
def test_the_examples_of_a_page_run_as_one_program(page, tmp_path):
    (tmp_path / "main.py").write_text("\n".join(examples(page)) + RUN_TESTS, encoding="utf-8")
    run(sys.executable, "main.py", cwd=tmp_path)


def test_the_language_page_gives_valid_configuration(tmp_path):
    (tmp_path / "main.py").write_text("\n".join(examples(ROOT / "docs/language.md")), encoding="utf-8")
    run(sys.executable, "main.py", cwd=tmp_path)
    folder = tmp_path / "cdktf.out/stacks/prod"
    run("tofu", "init", cwd=folder)
    assert "Success" in run("tofu", "validate", "-no-color", cwd=folder)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []
