import json

from support import apply

from terraloom.document.large_locals import split_locals

TABLE = {f"key {n}": {"text": "$${a} ${local.small}\n", "items": [n, None]} for n in range(500)}


def test_large_locals_move_to_hcl_and_keep_their_values(engine, tmp_path):
    config = {"locals": {"small": 1, "large": TABLE}, "output": {"o": {"value": '${local.large["key 7"]}'}}}
    rest, hcl = split_locals(config)
    assert list(rest) == ["output"]
    (tmp_path / "main.tf.json").write_text(json.dumps(rest))
    (tmp_path / "locals.tf").write_text(hcl)
    assert apply(engine, tmp_path) == {"o": {"text": "${a} 1\n", "items": [7, None]}}


def test_small_locals_stay_and_so_do_those_that_a_backend_may_read():
    backend = {"backend": {"local": {"path": "${local.path}"}}}
    for config in ({}, {"locals": {"a": 1}}, {"locals": TABLE, "terraform": backend}):
        assert split_locals(config) == (config, "")
