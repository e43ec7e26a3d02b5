import ast

import pytest
from hypothesis import given, settings, strategies as st

from terraloom.migrate.import_map import ImportMap, ProviderPackage
from terraloom.migrate.requirements import updated_requirements
from terraloom.migrate.rewrite import Rewriter
from terraloom.migrate.settings_file import set_member
from terraloom.migrate.sources import Source
from terraloom.project import Dependency
from terraloom.workflow.get import bundled_bindings
from terraloom.workflow.setup.origin import Origin

GOOGLE = bundled_bindings("google").package
BETA = bundled_bindings("google-beta").package
IMPORT_MAP = ImportMap(
    "imports",
    {"google": ProviderPackage(GOOGLE, True), "google_beta": ProviderPackage(BETA, False)},
    [Dependency("terraform-aws-modules/vpc/aws"), Dependency("./modules/badge")],
)
G = "terraloom.providers.google"


def rewrite(content):
    source = Source("main.py", content)
    edits, blockers = Rewriter(source).edits(IMPORT_MAP)
    return source.apply(edits), blockers


REWRITES = [
    ("from cdktf import App", "from terraloom import App"),
    ("from  cdktn  import (App,  # é\n    Fn)", "from  terraloom  import (App,  # é\n    Fn)"),
    ("from constructs \\\n import *", "from terraloom \\\n import *"),
    ("import cdktf, os, constructs as c", "import terraloom as cdktf, os, terraloom as c"),
    ("é = 1; import cdktn", "é = 1; import terraloom as cdktn"),
    ("from cdktn_provider_google.provider import GoogleProvider", f"from {G}.provider import GoogleProvider"),
    ("from cdktf_cdktf_provider_google import provider as p", f"from {G} import provider as p"),
    ("import cdktn_provider_google.provider", f"import {G} as cdktn_provider_google"),
    ("import cdktn_provider_google_beta.provider as p", "import imports.google_beta.provider as p"),
    ("from imports.google.provider import GoogleProvider", f"from {G}.provider import GoogleProvider"),
    ("from ..imports.google import provider", f"from {G} import provider"),
    (
        "from imports import google, google_beta",
        "from imports import google_beta\nfrom terraloom.providers import google",
    ),
    (
        "if 1:\n  from imports.google import (\n   GoogleProvider,  # note\n   StorageBucketCors as C)",
        f"if 1:\n  # note\n  from {G}.provider import GoogleProvider\n"
        f"  from {G}.storage_bucket import StorageBucketCors as C",
    ),
    (
        "from imports.google_beta.storage import GoogleStorageBucket",
        "from imports.google_beta.google_storage_bucket import GoogleStorageBucket",
    ),
    (
        "from imports.terraform_aws_modules.aws import Vpc",
        "from imports.vpc import Vpc",
    ),
    (
        "from imports.terraform_aws_modules.vpc.aws import TerraformAwsModulesVpcAws",
        "from imports.vpc import Vpc as TerraformAwsModulesVpcAws",
    ),
    ("from imports.modules.badge import Badge", "from imports.badge import Badge"),
    ("import imports.modules.badge as b", "import imports.badge as b"),
    ("from imports.modules import badge", "from imports import badge"),
    ('import_module(f"cdktn_provider_google.{x}")', f'import_module(f"{G}.{{x}}")'),
    ('mock.patch("cdktf.App")', 'mock.patch("terraloom.App")'),
    ("import jsii\nx = 1", "x = 1"),
    ("import os, jsii", "import os"),
    ("import jsii; x = 1", "pass; x = 1"),
    ("if 1:\n    import jsii\nx = 1", "if 1:\n    pass\nx = 1"),
    ("import jsii as j\n@j.implements(\n  A,\n)  # why\nclass B: ...", "# why\nclass B: ..."),
    (
        'from jsii import member\nclass B:\n  @property\n  @member(jsii_name="a")\n  def a(s): ...',
        "class B:\n  @property\n  def a(s): ...",
    ),
    ("import jsii\nclass B(metaclass=jsii.JSIIMeta): ...", "class B: ..."),
    ("import jsii\nclass M(jsii.JSIIMeta, abc.ABCMeta): ...", "class M(abc.ABCMeta): ..."),
    ("from jsii import JSIIMeta as J\nclass M(J, Mixin): ...", "class M(Mixin, type): ..."),
    ("import jsii\nclass M(jsii.JSIIAbstractClass): ...", "class M(type): ..."),
    ("import jsii\nclass B(A, metaclass=jsii.JSIIMeta): ...", "class B(A): ..."),
    ("from jsii import JSIIMeta\nclass B(\n  A,\n  metaclass=JSIIMeta,\n): ...", "class B(\n  A,\n): ..."),
    ("import jsii\ndef f(x: jsii.Number): ...", "def f(x: float): ..."),
]


@pytest.mark.parametrize(("old", "new"), REWRITES)
def test_every_import_style(old, new):
    rewritten, blockers = rewrite(f"{old}\n".encode())
    assert (rewritten.content.decode(), blockers) == (f"{new}\n", [])
    assert rewrite(rewritten.content)[0].content == rewritten.content


@pytest.mark.parametrize(
    "text",
    [
        "# from cdktf import App",
        'x = "import cdktf"',
        "from .constructs import Network",
        "from my.constructs import Network",
        "import cdktf_helpers",
        'client.patch("constructs/1")',
        "from imports.google_beta.provider import GoogleBetaProvider",
        "from imports.mine import Vpc",
        "from imports.badge import Badge, BadgeConfig",
        "import imports.vpc",
    ],
)
def test_what_only_looks_like_an_old_import_stays(text):
    assert rewrite(text.encode())[0].content == text.encode()


@pytest.mark.parametrize(
    ("text", "line", "word"),
    [
        ("x = 1\nfrom cdktf import ComplexObject", 2, "ComplexObject"),
        ("import cdktf\n\ncdktf.ISynthesisSession", 3, "ISynthesisSession"),
        ("from cdktf.testing_matchers import x", 1, "testing_matchers"),
        ("from cdktf_cdktf_provider_google import storage", 1, "2022"),
        ("import imports.google as g\ng.StorageBucket", 2, "2022"),
        ("import jsii\njsii.get(a, 'b')", 2, "jsii.get"),
    ],
)
def test_what_has_no_home_is_named_by_line(text, line, word):
    (blocker,) = rewrite(text.encode())[1]
    assert blocker.place.line == line
    assert word in blocker.message


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(REWRITES), min_size=1, max_size=5),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "latin-1"]),
)
def test_encoding_and_line_ends_stay_and_lines_can_be_traced(pairs, line_end, encoding):
    def saved(side):
        lines = [f"{pair[side]}\nmark_{place} = 'é\f'" for place, pair in enumerate(pairs)]
        first = "# coding: latin-1" if encoding == "latin-1" else "# é"
        return "\n".join([first, *lines]).replace("\n", line_end).encode(encoding)

    rewritten, _ = rewrite(saved(0))
    assert rewritten.content == saved(1)
    old, new = saved(0).splitlines(), saved(1).splitlines()
    assert len(rewritten.origins) == len(new)
    for number, line in enumerate(new):
        if line.startswith(b"mark_"):
            assert old[rewritten.origins[number] - 1] == line
    ast.parse(rewritten.content.decode(encoding))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (
            "requirements.txt",
            "# ours\ncdktf_cdktf_provider_aws==19\nCDKTF~=0.20.0  # the tool\nconstructs\npyyaml\n",
            "# ours\nterraloom @ https://example.com/t.whl  # the tool\npyyaml\n",
        ),
        ("requirements/dev.in", "terraloom\ncdktn\ncdktf-helpers\n", "terraloom\ncdktf-helpers\n"),
        (
            "Pipfile",
            '[packages]\ncdktf = "~=0.20"  # é\n"cdktf-cdktf-provider-aws" = {version = "*"}\npytest = "*"\n',
            '[packages]\nterraloom = {file = "https://example.com/t.whl"}  # é\npytest = "*"\n',
        ),
        (
            "pyproject.toml",
            '[project]\ndependencies = [\n  "cdktn>=0.24",\n  "jsii",\n  "rich",  # nice\n]\n',
            '[project]\ndependencies = [\n  "terraloom @ https://example.com/t.whl",\n  "rich",  # nice\n]\n',
        ),
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\npython = "^3.11"\ncdktf = {version = "^0.20"}\nconstructs = "^10"\n',
            '[tool.poetry.dependencies]\npython = "^3.11"\nterraloom = {url = "https://example.com/t.whl"}\n',
        ),
    ],
)
def test_requirements(tmp_path, name, old, new, line_end):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    for encoding in ["utf-8", "utf-8-sig", "utf-16"]:
        path.write_bytes(old.replace("\n", line_end).encode(encoding))
        wanted = new.replace("\n", line_end).encode(encoding)
        assert updated_requirements(tmp_path, [path], Origin("https://example.com/t.whl")) == (
            {path: wanted},
            [],
        )


def test_terraloom_is_never_required_by_its_name_alone(tmp_path):
    (path := tmp_path / "requirements.txt").write_text("cdktf\nrich\n")
    changes, (note,) = updated_requirements(tmp_path, [path], None)
    assert changes == {path: b"rich\n"}
    assert "not ours on PyPI" in note.fix


@pytest.mark.parametrize(
    ("name", "text", "word"),
    [
        ("requirements.txt", "cdktf==0.21.0 \\\n  --hash=sha256:00\n", "Compile"),
        ("uv.lock", 'name = "cdktf"\n', "uv lock"),
        ("Pipfile", "[packages\ncdktf = 1", "yourself"),
        ("requirements.txt", "aws-cdk-lib\nconstructs\n", "Add terraloom"),
    ],
)
def test_requirements_that_are_left_to_their_owner(tmp_path, name, text, word):
    (tmp_path / name).write_text(text)
    changes, (note,) = updated_requirements(tmp_path, [tmp_path / name], None)
    assert not changes
    assert word in note.fix


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("{}", '{"context": {"k": "v"}}'),
        ('{"a":"}","context":{"b":[1]}}', '{"a":"}","context":{"b":[1], "k": "v"}}'),
        ('\ufeff{\r\n\t"a": 1\r\n}', '\ufeff{\r\n\t"a": 1,\r\n\t"context": {\r\n\t\t"k": "v"\r\n\t}\r\n}'),
        ('{\n  "context": {\n\n  }\n}\n', '{\n  "context": {\n    "k": "v"\n  }\n}\n'),
        ('{\n "context": {\n  "b": 1\n }\n}', '{\n "context": {\n  "b": 1,\n  "k": "v"\n }\n}'),
    ],
)
def test_settings_keep_their_layout(old, new):
    assert set_member(old, ["context", "k"], "v") == new
