"""The manual's examples run, and its links lead somewhere."""

import re
import sys

import pytest
from support import ROOT, run

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
RUN_TESTS = "\n[test() for name, test in list(globals().items()) if name.startswith('test_')]\n"


def examples(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
