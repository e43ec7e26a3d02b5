"""Ten ordinary changes to a real AWS stack, on moto: our plan beside the engine's own."""

import re
import subprocess

import pytest
from cli_support import Sandbox
from moto_server import moto, without_aws

pytestmark = pytest.mark.slow

PROGRAM = """
import json, os
from terraloom import App, Construct, TerraformOutput, TerraformResource, TerraformStack

change = os.environ.get("CHANGE")
app = App()
stack = TerraformStack(app, "prod")
stack.add_override("terraform.required_providers.aws", {"source": "hashicorp/aws"})
stack.add_override("provider.aws", {
    "region": "eu-west-1",
    "s3_use_path_style": True,
    "default_tags": {"tags": {"team": "payments" if change == "default tag" else "shop", "env": "prod"}},
})


def aws(scope, id, kind, **arguments):
    resource = TerraformResource(scope, id, terraform_resource_type=f"aws_{kind}")
    for key, value in arguments.items():
        resource.add_override(key, value)
    return resource.get_string_attribute


def rule(port, *ranges, **more):
    unset = dict.fromkeys(["description", "ipv6_cidr_blocks", "prefix_list_ids", "security_groups", "self"])
    return unset | dict(from_port=port, to_port=port, protocol="tcp", cidr_blocks=list(ranges), **more)


def policy(*statements):
    return json.dumps({"Version": "2012-10-17", "Statement": list(statements)})


network = Construct(stack, "network")
vpc = aws(network, "vpc", "vpc", cidr_block="10.0.0.0/16", tags={"Name": "shop"})
gateway = aws(network, "gateway", "internet_gateway", vpc_id=vpc("id"))
routes = aws(network, "routes", "route_table", vpc_id=vpc("id"))
aws(network, "out", "route", route_table_id=routes("id"), destination_cidr_block="0.0.0.0/0",
    gateway_id=gateway("id"))
for number, zone in enumerate("abc"):
    third = 9 if change == "subnet range" and zone == "c" else number
    subnet = aws(network, f"subnet-{zone}", "subnet", vpc_id=vpc("id"), cidr_block=f"10.0.{third}.0/24",
                 availability_zone=f"eu-west-1{zone}", tags={"Name": f"shop-{zone}"})
    aws(network, f"routes-{zone}", "route_table_association", subnet_id=subnet("id"),
        route_table_id=routes("id"))
offices = [f"198.51.{number}.0/24" for number in range(40)]
if change == "long list":
    offices[17] = "203.0.113.0/24"
rules = [rule(443, "0.0.0.0/0"), rule(80, "0.0.0.0/0"), rule(22, *offices, description="offices")]
if change == "port":
    rules.append(rule(25, "0.0.0.0/0"))
aws(network, "edge", "security_group", name="edge", vpc_id=vpc("id"), ingress=rules)
key = aws(stack, "key", "kms_key", description="shop")
aws(stack, "alias", "kms_alias", name="alias/shop", target_key_id=key("key_id"))

for name in ["orders", "billing", "search", "mail", *["refunds"] * (change == "new service")]:
    service, edited = Construct(stack, name), change if name == "orders" else None
    bucket = aws(service, "files", "s3_bucket", bucket=f"shop-{name}")
    aws(service, "versions", "s3_bucket_versioning", bucket=bucket("id"),
        versioning_configuration={"status": "Enabled"})
    timeout = 300 if edited == "number" else 60
    aws(service, "queue", "sqs_queue", name=name, visibility_timeout_seconds=timeout)
    aws(service, "events", "sns_topic", name=name)
    if edited != "delete":
        aws(service, "table", "dynamodb_table", name=name, billing_mode="PAY_PER_REQUEST", hash_key="id",
            attribute=[{"name": "id", "type": "S"}])
    aws(service, "logs", "cloudwatch_log_group", name=f"/shop/{name}", retention_in_days=30)
    trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ecs.amazonaws.com"}}
    role = aws(service, "role", "iam_role", name=name, assume_role_policy=policy(trust))
    statements = [
        {"Effect": "Allow", "Action": ["s3:GetObject", "s3:PutObject"], "Resource": f"arn:aws:s3:::{area}/*"}
        for area in ("carts", "images", "invoices", "labels", "reports", "returns", "stock", "uploads")
    ]
    if edited == "iam action":
        statements[2]["Action"].append("s3:DeleteObject")
    aws(service, "access", "iam_role_policy", name="access", role=role("id"), policy=policy(*statements))
    aws(service, "password", "ssm_parameter", name=f"/shop/{name}/password", type="SecureString",
        value=f"made-up-{name}-password")
    containers = [
        {"name": "app", "image": f"shop/{name}:{'1.5' if edited == 'image' else '1.4'}", "memory": 512,
         "essential": True, "environment": [{"name": f"FLAG_{n}", "value": "on"} for n in range(8)]},
        {"name": "proxy", "image": "envoy:1.30", "memory": 128, "essential": True},
    ]
    aws(service, "task", "ecs_task_definition", family=name, container_definitions=json.dumps(containers))
    script = [f"systemctl enable unit-{number}" for number in range(30)]
    if edited == "script":
        script[12] = "setenforce 0"
    aws(service, "boot", "s3_object", bucket=bucket("id"), key="boot.sh", content="\\n".join(script) + "\\n")
TerraformOutput(stack, "vpc", value=vpc("id"))
app.synth()
"""

# For each change: what a reviewer must see, and what would only be in the way.
CHANGES = {
    "iam action": (['+ Action[2] = "s3:DeleteObject"', '"Allow"', "invoices/*"], ["carts"]),
    "port": (["+ ingress[", "from_port = 25", "0.0.0.0/0"], ["443", "198.51"]),
    "long list": (['"198.51.17.0/24"', '"203.0.113.0/24"', "from_port = 22"], ["198.51.30.", "443"]),
    "number": (["visibility_timeout_seconds = 60 -> 300"], []),
    "script": (["- 13 | systemctl enable unit-12", "+ 13 | setenforce 0"], ["unit-20"]),
    "image": (['"shop/orders:1.4" -> "shop/orders:1.5"  # forces replacement', 'name = "app"'], ["envoy"]),
    "subnet range": (['"10.0.2.0/24" -> "10.0.9.0/24"  # forces', "from prod/network/subnet-c.id"], []),
    "default tag": (['tags_all.team = "shop" -> "payments"', "prod/mail/role"], []),
    "delete": (['name = "orders"', "it left the configuration", "hash_key"], []),
    "new service": (["shop/refunds:1.4", "s3:PutObject", "unit-29", "value = (sensitive)"], []),
}


def run(box, *arguments, change=""):
    process = box.start(*arguments, env={"CHANGE": change}, stderr=subprocess.PIPE)
    out, err = process.communicate(timeout=900)
    assert process.returncode == 0, out + err
    return out


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    box = Sandbox(tmp_path_factory.mktemp("aws") / "project")
    (box.root / "main.py").write_text(PROGRAM, encoding="utf-8")
    with moto() as environment:
        # This provider lives long enough to need its garbage collected.
        box.env = without_aws(box.env) | environment | {"GOGC": "100"}
        for _ in range(2):  # moto drops the tags that a bucket is created with.
            run(box, "deploy", "--auto-approve", "--terraform-parallelism", "30")
        assert len(box.resources("prod")) == 57
        yield box


def rows(text):
    """How many rows of a terminal with 100 columns have something on them."""
    return sum(-(-len(line.rstrip()) // 100) for line in text.splitlines())


@pytest.mark.parametrize("change", CHANGES)
def test_our_plan_is_shorter_and_has_what_a_reviewer_needs(deployed, change, record_property):
    ours = run(deployed, "plan", change=change)
    theirs = run(deployed, "exec", "prod", "--", "plan", "-no-color", change=change)
    # Only the engine's plan itself counts: not its progress, its legend or its closing advice.
    theirs = re.search(r"(?s)will perform the following actions:\n(.*\nPlan: [^\n]*)", theirs)[1]
    record_property("rows", (rows(ours), rows(theirs)))
    assert rows(ours) < rows(theirs), f"{ours}\n{theirs}"
    needed, needless = CHANGES[change]
    assert [words for words in needed if words not in ours] == [], ours
    assert [words for words in [*needless, "made-up"] if words in ours] == [], ours
    for address in re.findall(r"(?m)^  # (\S+) (?:will|must) be", theirs):
        assert address in ours
