import json
import time

import pytest
from hypothesis import given, strategies as st

from terraloom.engine.variable_files import read_variable_file

AWKWARD = """\
# region = "commented"
plain = "text" // after = 1
  indented-name={
    inner = "}"   /* } hidden = 2
    */ other = [1,
      2]
  }
script = <<-EOT
  looks = "like one"
  EOTS
  EOT
quoted = "a \\" # b"
größe = 3"""


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_only_the_top_level_names_are_found(tmp_path, saved):
    (file := tmp_path / "my values.tfvars").write_bytes(saved(AWKWARD))
    values = read_variable_file(file)
    assert list(values) == ["plain", "indented-name", "script", "quoted", "größe"]
    assert (values["plain"], values["indented-name"]) == ("text", '{ inner = "}" other = [ 1 , 2 ] }')


_DATA = st.recursive(
    st.text('a=#/*{}[]<"\\\n ') | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab"), inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(st.from_regex("[a-z][a-z_-]{0,4}", fullmatch=True), _DATA, max_size=4))
def test_no_value_is_taken_for_a_name(tmp_path_factory, values):
    file = tmp_path_factory.getbasetemp() / "any.tfvars"
    lines = (
        f"{name} = {json.dumps(value, indent=1, separators=(',', ' = '))}\n" for name, value in values.items()
    )
    file.write_text("".join(lines))
    assert list(read_variable_file(file)) == list(values)


@pytest.mark.parametrize("piece", ['"', '"\\', "/*", "<<A\n", "[", "<<", " "])
def test_damage_takes_no_longer_than_its_size(tmp_path, piece):
    (file := tmp_path / "x.tfvars").write_text("a = " + piece * 50_000)
    started = time.process_time()
    assert list(read_variable_file(file)) == ["a"]
    assert time.process_time() - started < 5  # Quadratic time would be minutes.
