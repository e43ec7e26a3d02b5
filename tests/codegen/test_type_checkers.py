"""mypy --strict and pyright accept the stubs and right programs, and reject each line that is marked."""

import re
import subprocess

import pytest

from terraloom.workflow.get import ensure_bindings

MODULE = """
variable "name" { type = string }
variable "pools" {
  type = list(object({ maxSize = number, self = optional(bool), disk = optional(object({ size = number })) }))
  default = []
}
output "ids" { value = [] }
"""

PROGRAM = """
from typing import assert_type

from made.acme import provider
from made.acme.server import Server, ServerBoot, ServerBootDict, ServerBootLimits, ServerConfig
from made.acme.server import ServerDiskLimits
from made.fleet import Fleet
from terraloom import App, BoolRef, Fn, TerraformStack
from terraloom.providers.google.container_node_pool import ContainerNodePool
from terraloom.providers.google_beta.data_google_project import DataGoogleProject
from terraloom.providers.google_beta.google_compute_network_peering import GoogleComputeNetworkPeering

stack = TerraformStack(App(), "s")
acme = provider.AcmeProvider(stack, "acme", alias="x", region="north", retry={"times": 1})
boot = ServerBoot(image="i", limits=ServerDiskLimits(cpu=1))
as_dict: ServerBootDict = {"image": "i", "limits": {"cpu": 2}}
a = Server(stack, "a", name="n", boot=boot, zones=("a",), disk=[{"size": 1}], provider=acme)
b = Server(stack, "b", name=a.name, boot=as_dict, zones=a.zones, spot=a.spot, labels=a.labels, disk=a.disk)
Server(scope=stack, id_="c", id="c", name=Fn.lower(a.name), boot=a.boot, size=a.size + 1, matrix=a.matrix)
b.zones = Fn.split(",", a.name)
b.boot.limits.cpu = 2
b.put_boot(image="x")
b.put_disk([{"size": 1}])
b.reset_spot()
assert_type(a.spot, BoolRef)
assert_type(a.tables.get(0).get("a").key, str)
assert_type(a.zones_input, list[str] | None)
assert_type(boot.limits, ServerBootLimits | None)
assert_type(ServerConfig(name="n", boot=boot, count=2).name, str)
assert_type(acme.region, str | None)
assert_type(acme.functions.join_all(None, ["a"]), str)
fleet = Fleet(stack, "f", name=a.name, pools=[{"maxSize": 1, "self": True, "disk": {"size": 1}}], count=2)
ContainerNodePool(stack, "p", cluster=fleet[0].ids_output, node_config={"gvnic": {"enabled": True}})
GoogleComputeNetworkPeering(stack, "n", name="n", network="a", peer_network="b", timeouts={"create": "1m"})
DataGoogleProject(stack, "d", project_id="acme")

DataGoogleProject(stack, "x", project_id=1)  # wrong
Server(stack, "x", name="n", boot=boot, sise=1)  # wrong
Server(stack, "x", name=1, boot=boot)  # wrong
Server(stack, "x", boot=boot)  # wrong
Server(stack, "x", name="n", boot={"image": "i", "limts": {}})  # wrong
Server(stack, "x", name="n", boot={"image": 1})  # wrong
Server(stack, "x", name="n", boot={"limits": {}})  # wrong
Server(stack, "x", name="n", boot=boot, disk=[{"size": 1, "limits": {"cpus": 2}}])  # wrong
Server(stack, "x", name="n", boot=boot, zones="a")  # wrong
Server(stack, "x", name="n", boot=boot, zones=[1])  # wrong
Server(stack, "x", name="n", boot=boot, zones={"a": "b"})  # wrong
Server(stack, "x", name="n", boot=boot, spot="true")  # wrong
Server(stack, "x", name="n", boot=boot, address="a")  # wrong
Server(stack, "x", name="n", boot=boot, count="2")  # wrong
ServerBoot()  # wrong
ServerBoot(image="i", limits={"cpus": 1})  # wrong
b.address = "x"  # wrong
b.nme = "x"  # wrong
b.name = a.password_wo  # wrong
b.reset_name()  # wrong
b.put_boot(image="x", imag="y")  # wrong
provider.AcmeProvider(stack, "x", regin="x")  # wrong
Fleet(stack, "x")  # wrong
Fleet(stack, "x", name="n", pools=[{"maxSize": "1"}])  # wrong
print(fleet.id_output)  # wrong
ContainerNodePool(stack, "x", cluster="c", node_config={"machine_typ": "e2"})  # wrong
GoogleComputeNetworkPeering(stack, "x", name="n", network="a", peer_network="b", timeouts={"a": ""})  # wrong
"""


@pytest.fixture
def program(acme, tmp_path):
    (tmp_path / "fleet").mkdir()
    (tmp_path / "fleet/main.tf").write_text(MODULE)
    ensure_bindings("made", [], [("./fleet", None)])
    (tmp_path / "main.py").write_text(PROGRAM)


@pytest.mark.parametrize("checker", [("mypy", "--strict"), ("pyright",)], ids=lambda command: command[0])
def test_exactly_the_wrong_lines_are_rejected(program, checker):
    report = subprocess.run([*checker, "main.py", "made"], capture_output=True, encoding="utf-8").stdout
    found = set(re.findall(r"(\w+\.pyi?):(\d+)(?::\d+ -|:) (?:error|warning)", report))
    lines = enumerate(PROGRAM.splitlines(), 1)
    assert found == {("main.py", str(number)) for number, line in lines if line.endswith("# wrong")}, report


def test_the_runtime_agrees_with_them(program):
    right, _, wrong = PROGRAM.rpartition("\n\n")
    exec(right, namespace := {})
    for line in wrong.splitlines():
        with pytest.raises(Exception, match=r"field|expected|attribute"):
            exec(line, namespace)
