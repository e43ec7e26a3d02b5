import json

from support import apply

from terraloom.workflow.plan.previews import expression


def test_a_value_comes_back_from_its_expression(engine, tmp_path):
    value = {"${a}": ["%{b}\r", "\\", 1.5, -2, True, None, {}], "n": 10**30}
    outputs = {
        "same": expression(value),
        "set": f'{expression(["b", "a"], ["set", "string"])} == toset(["a", "b"])',
    }
    (tmp_path / "main.tf.json").write_text(
        json.dumps({"output": {k: {"value": f"${{{v}}}"} for k, v in outputs.items()}})
    )
    assert apply(engine, tmp_path) == {"same": value, "set": True}
