import gzip
import json

import pytest
from schema_documents import EVERY_SHAPE, attribute, block, document, element, save

from terraloom.errors import SchemaError
from terraloom.schema import files, read_schemas


@pytest.fixture
def server(tmp_path):
    (provider,) = read_schemas(save(tmp_path, EVERY_SHAPE))
    return next(e for e in provider.elements if (e.kind, e.type) == ("resource", "acme_server"))


def spelt(element, type_):
    if isinstance(type_, int):
        return {field.name: field.flags for field in element.shapes[type_].fields}
    return type_ if isinstance(type_, str) else (type_[0], spelt(element, type_[1]))


@pytest.mark.parametrize(
    ("name", "type_", "flags", "items"),
    [
        ("id", "string", "oc", (0, 0)),
        ("password_wo", "string", "ow", (0, 0)),
        ("extra", "any", "o", (0, 0)),
        ("pair", "any", "o", (0, 0)),
        ("groups", ("map", ("set", "string")), "c", (0, 0)),
        ("routes", ("set", {"key": "o", "weight": "o"}), "op", (0, 0)),
        ("status", ("list", {"key": "c", "weight": "c"}), "cp", (0, 0)),
        ("probe", {"headers": "o", "path": "r"}, "o", (0, 0)),
        ("volumes", ("map", {"size": "r"}), "o", (0, 0)),
        ("boot", ("list", {"image": "r", "limits": "ob"}), "rb", (1, 1)),
        ("disk", ("list", {"size": "r", "limits": "ob"}), "ob", (0, 3)),
        ("mounts", ("map", {"path": "r"}), "ob", (0, 0)),
        ("marker", {}, "ob", (0, 0)),
    ],
)
def test_fields(server, name, type_, flags, items):
    (field,) = [field for field in server.shapes[0].fields if field.name == name]
    assert (spelt(server, field.type), field.flags, (field.least, field.most)) == (type_, flags, items)


def test_identical_blocks_share_a_shape_under_both_names(server):
    assert {name: server.shapes[index].name for name, index in server.aliases.items()} == {
        "ServerDiskLimits": "ServerBootLimits"
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_reads_the_same(tmp_path, encoding):
    other = tmp_path / "mon schéma.json"
    other.write_bytes(json.dumps(EVERY_SHAPE, indent=1).replace("\n", "\r\n").encode(encoding))
    assert read_schemas(other) == read_schemas(save(tmp_path, EVERY_SHAPE))


def broken(**fields):
    return json.dumps(document(acme_x=element(**fields))).encode()


def deep(levels):
    return block(inner=deep(levels - 1)) if levels else attribute()


WHOLE = json.dumps(EVERY_SHAPE).encode()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "the file is empty"),
        (WHOLE[:900], "cut short"),
        (b"Initializing the backend...\n" + WHOLE, "not valid JSON"),
        (gzip.compress(WHOLE), "not JSON text"),
        (b"[" * 100_000, "nests too deeply"),
        (b'{"app": "python main.py"}', "not a provider schema"),
        (b'{"format_version": "1.0"}', "holds no provider schemas"),
        (b'{"format_version": "2.0"}', "newer than this terraloom"),
        (
            b'{"format_version": "1.0", "provider_schemas": []}',
            "provider_schemas: expected an object, found a list",
        ),
        (json.dumps(document("a/../../x")).encode(), "not a provider's address"),
        (json.dumps(document(**{"../x": element()})).encode(), "not a name that Terraform allows"),
        (broken(size=attribute("integer")), "example/acme.acme_x.size: 'integer' is not a Terraform type"),
        (broken(disk=block("heap")), "acme_x.disk: 'heap' is not a nesting mode"),
        (broken(disk=block("list", 3, 2)), "cannot have from 3 to 2 items"),
        (broken(**{"\x1b[2J": attribute(None)}), "\\x1b[2J"),
        (broken(disk=deep(70)), "more than 64 deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, words):
    (path := tmp_path / "schema.json").write_bytes(content)
    with pytest.raises(SchemaError) as refusal:
        read_schemas(path)
    assert str(refusal.value).startswith(f"{path}: ")
    assert words in str(refusal.value)


def test_a_missing_file_or_a_damaged_archive_is_named(tmp_path):
    (tmp_path / "cut.json.gz").write_bytes(gzip.compress(WHOLE)[:200])
    for name in ("absent.json", "cut.json.gz", "."):
        with pytest.raises(SchemaError, match="cannot read the schema"):
            read_schemas(tmp_path / name)


def test_the_size_limit_holds_for_what_an_archive_unpacks_to(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1 << 20)
    (path := tmp_path / "schema.json.gz").write_bytes(gzip.compress(b" " * (2 << 20)))
    with pytest.raises(SchemaError, match="larger than 1 MB"):
        read_schemas(path)
