import pytest

from terraloom.errors import ProjectError
from terraloom.project.versions import is_in_range, meets_constraint, oldest


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        ("~> 7.0", True),
        ("~> 7.32.0", False),
        ("~> 6", False),
        (">= 7.17.0, < 8", True),
        ("!= 7.33.0", False),
        ("7.33.1", False),
        (None, True),
    ],
)
def test_terraform_constraints(constraint, expected):
    assert meets_constraint("7.33.0", constraint) == expected


@pytest.mark.parametrize(
    ("bound", "npm"), [("= 7.1", True), ("<= 7.1", True), ("> 7.1", False), ("!= 7", False)]
)
def test_a_short_bound_is_a_series_to_npm_and_one_release_to_terraform(bound, npm):
    assert is_in_range("7.1.4", bound) is npm
    assert meets_constraint("7.1.4", bound) is not npm


@pytest.mark.parametrize("junk", ["banana", ">= one", "1.5 banana", "=> 1.5", ">=", "1.0 || latest"])
def test_junk_is_refused(junk):
    for read in (is_in_range, meets_constraint, lambda _, text: oldest(text)):
        with pytest.raises(ProjectError, match="is not a range of versions"):
            read("1.5.0", junk)


@pytest.mark.parametrize(
    ("allowed", "first"),
    [("", (0, 0)), ("*", (0, 0)), ("~> 6.2, < 7", (6, 2)), ("2.x || ^1.6.0-beta1", (1, 6))],
)
def test_the_oldest_version(allowed, first):
    assert oldest(allowed) == first
