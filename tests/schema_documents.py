"""Small `providers schema -json` documents, among them one with every shape and awkward name."""

import json


def attribute(type_="string", *flags, **settings):
    return {"type": type_, **dict.fromkeys(flags or ["optional"], True), **settings}


def nested(mode, flag="optional", /, **attributes):
    return {"nested_type": {"nesting_mode": mode, "attributes": attributes}, flag: True}


def body(fields):
    blocks = {name: field for name, field in fields.items() if "block" in field}
    attributes = {name: field for name, field in fields.items() if name not in blocks}
    return {"attributes": attributes, "block_types": blocks}


def block(mode="list", least=0, most=0, /, **fields):
    return {"nesting_mode": mode, "min_items": least, "max_items": most, "block": body(fields)}


def element(description="", /, **fields):
    return {"block": {**body(fields), "description": description}}


def document(source="example/acme", /, provider=None, data=(), ephemeral=(), functions=(), **resources):
    sections = {
        "provider": provider or element(),
        "resource_schemas": resources,
        "data_source_schemas": dict(data),
        "ephemeral_resource_schemas": dict(ephemeral),
        "functions": dict(functions),
    }
    return {"format_version": "1.0", "provider_schemas": {f"registry.opentofu.org/{source}": sections}}


def save(folder, content, name="schema.json"):
    (folder / name).write_text(json.dumps(content), encoding="utf-8")
    return folder / name


REQUIRED = attribute("string", "required")
PAIR = ["object", {"key": "string", "weight": "number"}]
LIMITS = block("list", 0, 1, cpu=attribute("number"))

EVERY_SHAPE = document(
    provider=element(
        region=attribute(),
        token=attribute("string", "optional", "sensitive"),
        retry=block("list", 0, 1, times=attribute("number")),
        endpoints=block("set", url=REQUIRED),
    ),
    acme_server=element(
        "A server.",
        id=attribute("string", "optional", "computed"),
        name=attribute("string", "required", description="What it is called."),
        size=attribute("number"),
        spot=attribute("bool"),
        address=attribute("string", "computed"),
        password_wo=attribute("string", "optional", "write_only"),
        old=attribute("string", "optional", "deprecated"),
        zones=attribute(["list", "string"]),
        ports=attribute(["set", "number"]),
        labels=attribute(["map", "string"]),
        switches=attribute(["map", "bool"]),
        matrix=attribute(["list", ["list", "string"]]),
        groups=attribute(["map", ["set", "string"]], "computed"),
        extra=attribute("dynamic"),
        pair=attribute(["tuple", ["string", "number"]]),
        owner=attribute(PAIR),
        routes=attribute(["set", PAIR]),
        status=attribute(["list", PAIR], "computed"),
        by_zone=attribute(["map", PAIR], "computed"),
        grid=attribute(["list", ["list", PAIR]], "computed"),
        tables=attribute(["list", ["map", PAIR]], "computed"),
        queues=attribute(["map", ["list", PAIR]], "computed"),
        cubes=attribute(["map", ["map", PAIR]], "computed"),
        probe=nested("single", path=REQUIRED, headers=nested("list", name=REQUIRED)),
        volumes=nested("map", size=attribute("number", "required")),
        boot=block("list", 1, 1, image=REQUIRED, limits=LIMITS),
        disk=block("list", 0, 3, size=attribute("number", "required"), limits=LIMITS),
        rule=block("set", port=attribute("number")),
        mounts=block("map", path=REQUIRED),
        timeouts=block("single", create=attribute()),
        marker=block("group"),
    ),
    # Each of these hides a name that a stub or the runtime needs.
    acme_resource=element(
        **dict.fromkeys(
            [
                "str",
                "float",
                "list",
                "dict",
                "from",
                "self",
                "scope",
                "meta",
                "fields",
                "value",
                "fqn",
            ],
            attribute(),
        ),
        tags=attribute(["list", "string"]),
        tags_input=attribute("number"),
        reset_tags=attribute("number"),
        config=block("list", 0, 1, internal_value=attribute(), count=attribute("number"), none=attribute()),
        config_dict=block("list", 0, 1, a=attribute()),
        rule=block("map", a=attribute()),
        rule_map=block("list", b=attribute()),
        rule_dict=block("single", c=attribute()),
        rule_output_reference=block("single", d=attribute()),
        put_rule=attribute(),
        odd=attribute(
            ["object", dict.fromkeys(["kebab-case", "3d", "camelCase", "é", "_", 'a"\n'], "string")]
        ),
    ),
    acme_none=element(),
    acme_import=element(),
    acme_bytes=element(),
    data={"acme_server": element(name=REQUIRED, spot=attribute("bool", "computed"))},
    ephemeral={"acme_token": element(audience=REQUIRED, value=attribute("string", "computed", "sensitive"))},
    functions={
        "parse": {"parameters": [{"name": "from", "type": "string"}], "return_type": PAIR},
        "join_all": {
            "description": "Joins them.",
            "parameters": [{"name": "glue", "type": "string", "is_nullable": True}],
            "variadic_parameter": {"name": "parts", "type": "string"},
            "return_type": "string",
        },
    },
)
