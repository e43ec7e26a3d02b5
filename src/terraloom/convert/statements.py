"""The statements that make one declaration."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from terraloom.convert import backends, values
from terraloom.convert.bodies import (
    Bodies,
    Entry,
    address,
    declared,
    dict_key,
    field_name,
    fits_shape,
    grouped,
    keyword,
    mentions,
    with_argument,
)
from terraloom.convert.code import Code
from terraloom.convert.expressions import Expressions
from terraloom.convert.graph import Declaration, provider_address, split_reference
from terraloom.convert.imported import IMPORT_ID
from terraloom.convert.python import Entries, quote
from terraloom.convert.writer import Writer
from terraloom.document.hcl.syntax import (
    Attribute,
    Block,
    Comments,
    Expression,
    Item,
    Keyword,
    Object,
    Tuple,
    plain_text,
    text,
)
from terraloom.elements import lifecycle, provisioners
from terraloom.engine import find_engine
from terraloom.errors import HclError, did_you_mean
from terraloom.shapes import Shape

_CONDITION = declared(lifecycle.ConditionDict)
_CONNECTIONS: dict[str | None, type] = {
    "ssh": provisioners.SSHConnectionDict,
    "winrm": provisioners.WinrmConnectionDict,
}
_PROVISIONERS: dict[str, type] = {
    "file": provisioners.FileProvisionerDict,
    "local-exec": provisioners.LocalExecProvisionerDict,
    "remote-exec": provisioners.RemoteExecProvisionerDict,
}
_ONLY_AS_OVERRIDES = {"output": ["deprecated", "ephemeral"]}
_FLAGS = dict.fromkeys(("sensitive", "nullable", "ephemeral", "const"), "flag")
_REPEAT = ("count", "for_each", "depends_on")
_META = {
    "resource": (*_REPEAT, "provider", "lifecycle", "connection", "provisioner", IMPORT_ID),
    "data": (*_REPEAT, "provider", "lifecycle"),
    "ephemeral": (*_REPEAT, "provider", "lifecycle"),
    "module": (*_REPEAT, "providers", "lifecycle", "source", "version"),
}


class Statement:
    """One constructor call, and the calls on its result that follow."""

    def __init__(self, writer: Writer, declaration: Declaration, scope: str = "self") -> None:
        self.writer = writer
        self.declaration = declaration
        self.block = declaration.block
        self.bodies = Bodies(Expressions(writer, {}))
        self.arguments = Entries(scope, quote(_id(declaration)))
        self._overrides: list[tuple[str, list[Entry]]] = []

    def write(self) -> None:
        kind = self.declaration.kind
        self.writer.owner = self.block.labels[-1] if self.block.labels else kind
        getattr(self, "_element" if kind in _META else f"_{kind}")()

    def create(self, function: str, *, keep: bool = False) -> str:
        """Write the call and its overrides. Returns the name that holds the construct, if any does."""
        source, name = self._call(function), ""
        if keep or self._overrides or self.writer.layout.is_used(self.declaration):
            name = self.writer.define(self.declaration, source, function)
        else:
            self.writer.statements.append(source)
        for path, entries in self._overrides:
            self.bodies.override(name, path, entries)
        return name

    def _call(self, function: str) -> str:
        return self.arguments.within(f"{function}(", ")", spread=True)

    def _core(self, name: str) -> str:
        return self.writer.imports.core(name)

    def leave_to_overrides(self, block: Block, handled: Collection[str], prefix: str = "") -> None:
        rest = grouped(entry for entry in block.entries if entry.name not in handled)
        self._overrides += [(prefix + name, entries) for name, entries in rest.items()]

    def _pass(self, types: dict[str, Any], renamed: dict[str, str] | None = None) -> None:
        for name, attribute in self.block.attributes.items():
            if types.get(name) == "bare":
                # Its source is passed on whole, with the comments inside it.
                above = attribute.comments.above
                above[:] = [
                    line for line in above if not re.search(f"(?m)(#|//){re.escape(line)}$", attribute.source)
                ]
            if name in types:
                value = (
                    address(attribute) if types[name] == "bare" else self.bodies.value(attribute, types[name])
                )
                self.arguments.add(keyword((renamed or {}).get(name, name)) + value.text, attribute.comments)

    def _close(self, handled: Collection[str]) -> None:
        """Refuse what one of the language's own blocks does not have."""
        known = [*handled, *_ONLY_AS_OVERRIDES.get(self.block.name, ())]
        for entry in self.block.entries:
            if entry.name not in known:
                message = f'there is no argument or block "{entry.name}" here.'
                raise HclError(entry.place, message, did_you_mean(entry.name, known))
        self.leave_to_overrides(self.block, handled)
        self.arguments.remark(self.block.closing)

    def _end(self, function: str, handled: Collection[str], *, keep: bool = False) -> str:
        self._close(handled)
        return self.create(self._core(function), keep=keep)

    def _require(self, *names: str) -> None:
        for name in names:
            if name not in self.block.attributes:
                raise HclError(self.block.place, f'"{name}" is required in this {self.block.name} block.')

    def _conditions(self, blocks: list[Block]) -> str:
        listed = Entries()
        for block in blocks:
            listed.add(self.bodies.dict_of(block, _CONDITION), block.comments)
        return listed.within("[", "]")

    def _add_conditions(self, method: str, blocks: list[Block]) -> None:
        for block in blocks:
            arguments = self.bodies.fill(Entries(), block, _CONDITION, keyword)
            self.writer.remark(block.comments.lines())
            self.writer.statements.append(arguments.within(f"{method}(", ")", spread=True))

    # Values.

    def _variable(self) -> None:
        types = {"description": "string", "deprecated": "string", "type": "bare", "default": "any", **_FLAGS}
        if default := self.block.attributes.get("default"):
            self.writer.start_argument(default)
            if not self.bodies.expressions.code(default.value).is_constant:
                raise HclError(default.place, "Python cannot hold this default.", "Write its value out.")
        self._pass(types)
        self._close({*types, "validation"})
        source = self._call(self._core("TerraformVariable"))
        if rules := self.block.blocks("validation"):
            name = self.writer.stage.file.variables.take(f"{self.declaration.label}_variable")
            self.writer.statements.append(f"{name} = {source}")
            source = name
        if self.writer.layout.is_used(self.declaration) or any(mentions(rule, "var") for rule in rules):
            values.define_variable(self.writer, self.declaration, source)
        elif not rules:
            self.writer.statements.append(source)
        self._add_conditions(f"{source}.add_validation", rules)

    def _local(self) -> None:
        writer, attribute = self.writer, self.block.attributes["value"]
        writer.start_argument(attribute)
        code = self.bodies.expressions.code(attribute.value)
        if code.is_constant:
            code = values.define_constant(writer, self.declaration, code)
            if not self.declaration.is_named_in_text:
                return
        self.arguments.add((writer.as_any(code) if code.kind == "null" else code).text)
        source = self._call(self._core("TerraformLocal"))
        if code.is_constant or not writer.layout.is_used(self.declaration):
            writer.statements.append(source)
        else:
            values.define_local(writer, self.declaration, source, code.kind)

    def _locals(self) -> None:
        self.writer.remark(self.block.closing)

    def _output(self) -> None:
        self._require("value")
        types = {"value": "any", "type": "bare", "description": "string", "sensitive": "flag"}
        self._pass(types)
        self._depends_on()
        if conditions := self.block.blocks("precondition"):
            self.arguments.add(f"precondition={self._conditions(conditions)}")
        self._end("TerraformOutput", {*types, "depends_on", "precondition"})

    # Providers, resources and modules.

    def _provider(self) -> None:
        binding = self.writer.catalog.binding(self.block)
        if binding is None:
            return
        requirement = self.writer.catalog.required.get(self.block.labels[0])
        if requirement and (attribute := requirement.attribute):
            self.writer.remark(attribute.comments.lines())
            attribute.comments = Comments()
        if repeat := self.block.attributes.get("for_each"):
            self._overrides.append(("for_each", [repeat]))
            self.bodies = Bodies(self.bodies.expressions.within({"each": Code("", "raw")}))
        self._pass({"alias": "string"})
        given = set(map(field_name, self.block.entries))
        for name, field in binding.arguments.fields.items():
            # A provider may take even a required setting from the environment.
            if field.required and name not in given:
                self.block.entries.append(
                    Block(name, place=self.block.place) if field.is_block else Attribute(name, Keyword(None))
                )
        self.bodies.fill(
            self.arguments, self.block, binding.arguments, keyword, ("alias", "for_each", "version")
        )
        self.create(self.writer.class_of(binding))

    def _element(self) -> None:
        block, meta = self.block, _META[self.block.name]
        binding = self.writer.catalog.binding(block)
        if binding is None and block.name == "data" and (reader := backends.state_reader(block)):
            for name in ("backend", "config"):
                self.arguments.remark(block.attributes[name].comments.lines())
            self.bodies.fill(self.arguments, *reader[1:], keyword)
            self.create(self._core(reader[0]))
            self.writer.state_readers.add(self.declaration.address)
            return
        self._repeat()
        self._choose_providers()
        if binding:
            self.bodies.fill(self.arguments, block, binding.arguments, keyword, meta)
            function = self.writer.class_of(binding)
        elif block.name == "module":
            self._pass({"source": "string", "version": "string"})
            inputs = replace(block, entries=[entry for entry in block.entries if entry.name not in meta])
            variables = Entries()
            for name, attribute in inputs.attributes.items():
                variables.add(dict_key(name) + self.bodies.value(attribute).text, attribute.comments)
            variables.remark(block.closing)
            self.arguments.add(variables.within("variables={", "}", spread=True))
            self.leave_to_overrides(inputs, inputs.attributes)
            function = self._core("TerraformHclModule")
        else:
            self.arguments.add(f"terraform_resource_type={quote(block.labels[0])}")
            self.arguments.remark(block.closing)
            self.leave_to_overrides(block, meta)
            function = self._core("TerraformDataSource")
        if binding and block.name == "module":
            for attribute in filter(None, map(block.attributes.get, ("source", "version"))):
                self.writer.remark(attribute.comments.lines())
        for settings in block.blocks("lifecycle"):
            self._lifecycle(settings)
        if block.name == "resource":
            self._provisioners(with_connection=True)
        self._depends_on()
        name = self.create(function, keep=IMPORT_ID in block.attributes)
        if adopted := block.attributes.get(IMPORT_ID):
            self.writer.statements.append(f"{name}.import_from({self.bodies.value(adopted).text})")

    def _repeat(self) -> None:
        given, expressions = self.block.attributes, self.bodies.expressions
        if "count" in given and "for_each" in given:
            raise HclError(given["count"].place, "count and for_each cannot be used together.")
        if count := given.get("count"):
            value = self.bodies.value(count, "number")
            if mentions(self.block, "count"):
                self.writer.statements.append(f"count = {self.writer.call('TerraformCount.of', value).text}")
                value = Code("count", members={"index": Code("count.index", "number")})
                self.bodies = Bodies(expressions.within({"count": value}))
            self.arguments.add(f"count={value.text}", count.comments)
        if collection := given.get("for_each"):
            each = self.writer.call("TerraformIterator.over", self.bodies.value(collection))
            self.writer.statements.append(f"each = {each.text}")
            members = {name: Code(f"each.{name}") for name in ("key", "value")}
            self.bodies = Bodies(expressions.within({"each": Code("each", members=members)}))
            self.arguments.add("for_each=each", collection.comments)

    def _provider_variable(self, named: Expression) -> str | None:
        """None for what has no object of its own: one instance of a provider with for_each."""
        reference = split_reference(named)
        wanted = provider_address(named)
        # What an engine generated is part of a stack that has the provider already.
        is_known = wanted in self.writer.declarations or IMPORT_ID in self.block.attributes
        if not is_known and wanted != "provider.terraform":
            place = reference[0].place if reference else self.block.place
            hint = "A root module needs a provider block for each alias."
            raise HclError(place, f"the provider {wanted.partition('.')[2]} is not declared.", hint)
        code = None if reference and reference[2] else self.writer.reach(wanted)
        return code.text if code else None

    def _choose_providers(self) -> None:
        name = "providers" if self.block.name == "module" else "provider"
        if not (chosen := self.block.attributes.get(name)):
            return
        items = chosen.value.items if isinstance(chosen.value, Object) else [Item(None, chosen.value)]
        variables = [self._provider_variable(item.value) for item in items]
        keys = [provider_address(item.key or item.value).partition(".")[2] for item in items]
        if not all(variables):
            as_text = [
                replace(item, key=text(key), value=text(item.source))
                for key, item in zip(keys, items, strict=True)
            ]
            self._overrides.append(
                (name, [chosen if name == "provider" else replace(chosen, value=Object(tuple(as_text)))])
            )
        elif name == "provider":
            self.arguments.add(f"provider={variables[0]}", chosen.comments)
        else:
            passed = Entries()
            for key, variable, item in zip(keys, variables, items, strict=True):
                passed.add(f"{dict_key(key)}{variable}", item.comments)
            self.arguments.add(passed.within("providers={", "}"), chosen.comments)

    def _whole(self, item: Item | Attribute) -> Code:
        """The variable of a whole resource or module, or else the address as text."""
        reference = split_reference(item.value)
        if not reference or reference[2] or reference[0].name in ("var", "local"):
            return address(item)
        return self.writer.reach(".".join(reference[1])) or address(item)

    def _depends_on(self) -> None:
        if attribute := self.block.attributes.get("depends_on"):
            if not isinstance(attribute.value, Tuple):
                raise HclError(attribute.place, "depends_on takes a list.")
            self.arguments.add(
                f"depends_on={self.bodies.addresses(attribute, self._whole).text}", attribute.comments
            )

    def _lifecycle(self, block: Block) -> None:
        known = {"enabled", *(("precondition", "postcondition") if self.block.name != "module" else ())}
        if self.block.name == "resource":
            known |= lifecycle.LifecycleDict.__annotations__.keys() - {"action_trigger"}
        self.leave_to_overrides(block, known, "lifecycle.")
        settings = Entries()
        for name, (first, *_) in grouped(entry for entry in block.entries if entry.name in known).items():
            if isinstance(first, Block):
                settings.add(dict_key(name) + self._conditions(block.blocks(name)))
                continue
            if name == "ignore_changes":
                value = self.bodies.addresses(first)
            elif name == "replace_triggered_by":
                value = self.bodies.addresses(first, self._whole)
            else:
                value = self.bodies.value(first, "bool" if name == "enabled" else "flag")
            settings.add(dict_key(name) + value.text, first.comments)
        settings.remark(block.closing)
        if settings:
            self.arguments.add(settings.within("lifecycle={", "}", spread=True), block.comments)
        else:
            self.arguments.remark([*block.comments.lines(), *block.closing])

    def _provisioners(self, *, with_connection: bool) -> None:
        for block in self.block.blocks("connection"):
            if with_connection and (connection := _connection(block)):
                self.arguments.add(f"connection={self.bodies.dict_of(*connection)}", block.comments)
            else:
                self._overrides.append(("connection", [block]))
        blocks = self.block.blocks("provisioner")
        typed = [found for block in blocks if (found := _provisioner(block))]
        if len(typed) < len(blocks):
            self._overrides.append(("provisioner", [*blocks]))
        elif blocks:
            listed = Entries()
            for block, shape in typed:
                members = self.bodies.fill(Entries(), block, shape, dict_key, ("connection",))
                for connection in filter(None, map(_connection, block.blocks("connection"))):
                    members.add(
                        dict_key("connection") + self.bodies.dict_of(*connection), connection[0].comments
                    )
                listed.add(members.within("{", "}", spread=True), block.comments)
            self.arguments.add(listed.within("provisioners=[", "]"))

    # Blocks about state, and checks.

    def _moved(self) -> None:
        self._require("from", "to")
        self._pass({"from": "bare", "to": "bare"}, {"from": "from_"})
        self._end("TerraformMoved", ("from", "to"))

    def _import(self) -> None:
        self._require("to")
        self._repeat()
        self._choose_providers()
        types = {"to": "bare", "id": "string", "identity": ("map", "any")}
        self._pass(types, {"id": "import_id"})
        self._end("TerraformImport", {*types, "for_each", "provider"})

    def _removed(self) -> None:
        self._require("from")
        self._pass({"from": "bare"}, {"from": "from_"})
        stated = [
            block.attributes["destroy"] for block in self.block.blocks("lifecycle") if block.value("destroy")
        ]
        # Left unsaid, Terraform destroys the object and OpenTofu forgets it.
        destroy = (
            stated[0]
            if stated
            else Attribute("destroy", Keyword((self.writer.engine or find_engine().kind) == "terraform"))
        )
        self.arguments.add(f"destroy={self.bodies.value(destroy, 'flag').text}", destroy.comments)
        for block in self.block.blocks("lifecycle"):
            self.arguments.remark([*block.comments.lines(), *block.closing])
        self._provisioners(with_connection=False)
        self._end("TerraformRemoved", ("from", "lifecycle", "connection", "provisioner"))

    def _check(self) -> None:
        name = self._end("TerraformCheck", ("assert", "data"), keep=True)
        for block in self.block.blocks("data"):
            scoped = Declaration(".".join(["data", *block.labels]), block)
            self.writer.declarations[scoped.address] = scoped
            self.writer.layout.adopt(scoped, self.writer.stage)
            self.writer.remark(block.comments.lines())
            Statement(self.writer, scoped, name).write()
        self._add_conditions(f"{name}.add_assertion", self.block.blocks("assert"))

    def _terraform(self) -> None:
        backends.write_settings(self.writer, self.block)

    def _action(self) -> None:
        bound = {name: Code("", "raw") for name in ("count", "each")}
        path = ".".join(["action", *self.block.labels])
        Bodies(self.bodies.expressions.within(bound)).override(
            self.writer.stack, path, [replace(self.block, labels=())]
        )


def _id(declaration: Declaration) -> str:
    if declaration.kind == "provider":
        return declaration.address.partition(".")[2]
    return declaration.label if declaration.address else f"{declaration.kind} {declaration.number}"


def _connection(block: Block) -> tuple[Block, Shape] | None:
    block = with_argument(block, "type", "ssh")
    keys = _CONNECTIONS.get(plain_text(block.value("type")))
    return (block, declared(keys)) if keys and fits_shape(block.entries, declared(keys)) else None


def _provisioner(block: Block) -> tuple[Block, Shape] | None:
    keys = _PROVISIONERS.get("".join(block.labels))
    entries = [
        replace(entry, value=text(plain_text(entry.value) or entry.source))
        if isinstance(entry, Attribute) and entry.name in ("when", "on_failure")
        else entry
        for entry in block.entries
    ]
    block = with_argument(replace(block, entries=entries), "type", "".join(block.labels))
    plain = [entry for entry in block.entries if entry.name != "connection"]
    if keys and fits_shape(plain, declared(keys)) and all(map(_connection, block.blocks("connection"))):
        return block, declared(keys)
    return None
