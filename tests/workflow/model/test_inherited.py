import pytest

from terraloom.errors import ProjectError
from terraloom.workflow import Options
from terraloom.workflow.model.inherited import with_inherited_flags
from terraloom.workflow.stack.arguments import common_flags


def test_each_command_takes_the_shared_flags_and_its_own(monkeypatch):
    monkeypatch.setenv("TF_CLI_ARGS", "-no-color -lock-timeout 5m")
    monkeypatch.setenv("TF_CLI_ARGS_plan", "-destroy")
    monkeypatch.setenv(
        "TF_CLI_ARGS_apply", """-target 'a.b["x y"]' --replace=c.d -refresh-only -parallelism=2"""
    )
    options = with_inherited_flags(Options(), "apply")
    assert (options.targets, options.replace, options.refresh_only) == (['*:a.b["x y"]'], ["*:c.d"], True)
    assert common_flags(options)[-2:] == ["-lock-timeout=5m", "-parallelism=2"]
    assert with_inherited_flags(Options(), "destroy").targets == []

    own = with_inherited_flags(Options(lock_timeout=1, terraform_parallelism=7), "apply")
    assert common_flags(own)[2:] == ["-lock-timeout=1.000s", "-parallelism=2", "-parallelism=7"]


@pytest.mark.parametrize(
    ("variable", "flags", "named"),
    [
        ("TF_CLI_ARGS_apply", "-destroy", "-destroy"),
        ("TF_CLI_ARGS_apply", "-exclude=a.b", "-exclude"),
        ("TF_CLI_ARGS_apply", "-auto-approve", "--auto-approve"),
        ("TF_CLI_ARGS_apply", "-target=a.b", "saved plan"),
        ("TF_CLI_ARGS_apply", "old.tfplan", "only flags"),
        ("TF_CLI_ARGS", "-state=other.tfstate", "-state"),
        ("TF_CLI_ARGS", "-var 'password=hunter", "quotation"),
        ("TF_CLI_ARGS", "-var hunter", "-var"),
        ("TF_CLI_ARGS_init", "-backend-config password=hunter -force-copy", "--migrate-state"),
        ("TF_CLI_ARGS_init", "-backend=false", "-backend"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(monkeypatch, variable, flags, named):
    monkeypatch.setenv(variable, flags)
    with pytest.raises(ProjectError) as refusal:
        with_inherited_flags(Options(), "apply", saved=True)
    assert f"{variable}: " in (said := str(refusal.value))
    assert named in said
    assert "hunter" not in said
