import pytest
from programs import config, refused

from terraloom import (
    App,
    Aspects,
    Construct,
    DataResource,
    DependencyGroup,
    TerraformHclModule,
    TerraformOutput,
    TerraformStack,
)


def waits(stack):
    """The last word of each name, for the resources that wait for something."""
    blocks = config(stack)["resource"]["terraform_data"]
    ids = {each.node.address: each.node.id for each in stack.node.find_all() if hasattr(each.node, "address")}
    return {
        ids[f"terraform_data.{name}"]: [ids[address] for address in block["depends_on"]]
        for name, block in blocks.items()
        if block.get("depends_on")
    }


def test_all_below_one_construct_waits_for_all_below_another(stack):
    service, database = Construct(stack, "service"), Construct(stack, "database")
    service.node.add_dependency(database)
    first = DataResource(stack, "first")
    DataResource(Construct(service, "web"), "start", depends_on=[first])
    DataResource(stack, "release", depends_on=[DependencyGroup(database, first)])
    DataResource(database, "rows")
    TerraformHclModule(database, "users", source="acme/users/pg")
    TerraformOutput(database, "name", value="a")
    DataResource(database, "gone").move_to_id("terraform_data.first")
    assert waits(stack) == {"start": ["first", "rows", "users"], "release": ["rows", "users", "first"]}


def test_nothing_waits_for_itself(stack):
    group = Construct(stack, "group")
    api = DataResource(group, "api")
    DataResource(group, "pool")
    group.node.add_dependency(api)
    DataResource(stack, "last", depends_on=[stack])
    assert waits(stack) == {"pool": ["api"], "last": ["api", "pool"]}


def test_a_construct_of_another_stack_orders_the_stacks(app, stack):
    europe = Construct(app, "europe")
    base, edge = TerraformStack(europe, "base"), TerraformStack(europe, "edge")
    DataResource(stack, "a").node.add_dependency(europe)
    DataResource(edge, "b", depends_on=[Construct(base, "network")])
    app.synth()
    assert (stack.dependencies, edge.dependencies, waits(stack)) == ([base, edge], [base], {})


def test_a_dependency_that_is_not_there_is_refused(stack):
    with refused("nothing can depend on a str"):
        stack.node.add_dependency("database")
    DataResource(stack, "a", depends_on=[Construct(TerraformStack(App(), "other"), "b")])
    with refused("main/a", "another app"):
        config(stack)


def test_cdktfs_way_says_that_it_orders_nothing(stack):
    stack.node.set_context("terraloom:strings", "template")
    stack.node.set_context("terraloom:files", "cdktf")
    DataResource(stack, "a").node.add_dependency(DataResource(stack, "b"))
    with pytest.warns(UserWarning, match="orders nothing"):
        assert waits(stack) == {}


class Visit:
    def __init__(self, visit):
        self.visit = visit


def test_aspects_visit_once_whatever_aspects_add(app, stack):
    seen, late = [], []

    def add(node):
        if node.node.id == "orders":
            DataResource(stack, "backup")
            Aspects.of(app).add(Visit(lambda each: late.append(each.node.id)))

    Aspects.of(app).add(Visit(lambda node: seen.append(node.node.id)))
    Aspects.of(stack).add(Visit(add))
    DataResource(stack, "orders")
    app.synth()
    assert seen == late == ["", "main", "orders", "backup"]


def test_an_aspect_that_never_ends_is_refused(app, stack):
    Aspects.of(Construct(stack, "group")).add(
        Visit(lambda node: node.node.id != "group" and Construct(node.node.scope, node.node.id + "x"))
    )
    Construct(stack.node.find_child("group"), "a")
    with refused("keep adding"):
        app.synth()
