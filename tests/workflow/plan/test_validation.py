"""When a verdict of `validate` is kept."""

DEBUG = {"CDKTF_LOG_LEVEL": "debug"}


def test_a_verdict_is_kept_until_something_that_it_rests_on_changes(box):
    def asks(*arguments, code=0, **env):
        return ": validate " in box.run("validate", *arguments, code=code, env=DEBUG | env)

    (module := box.root / "module").mkdir()
    (module / "main.tf").write_text('output "a" { value = 1 }')
    program = (
        "main = stack('main'); TerraformHclModule(main, 'm', source='./module'); TerraformVariable(main, 'v')"
    )
    box.write(program)
    assert (asks(), asks()) == (True, False)
    assert (asks(REGION="b"), asks("--var", "v=1"), asks("--var", "v=1")) == (True, True, False)
    (module / "more.tf").write_text('output "b" { value = var.nothing }')
    assert (asks(code=1), asks(code=1)) == (True, True)

    (module / "more.tf").write_text('output "b" { value = file("${path.module}/text") }')
    (module / "text").touch()
    assert asks()
    (module / "text").unlink()
    assert asks(code=1)
