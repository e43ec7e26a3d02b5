"""Print the table src/terraloom/document/secret_attributes.txt from `providers schema -json` documents.

python scripts/list_secret_attributes.py SCHEMA.json ... > src/terraloom/document/secret_attributes.txt
"""

import json
import sys
from pathlib import Path


def secret_paths(block):
    for name, field in {**block.get("attributes", {}), **block.get("block_types", {})}.items():
        inner = field.get("block") or field.get("nested_type") or {}
        # A write-only argument always reads as null.
        if field.get("sensitive") and not field.get("write_only"):
            yield name
        else:
            yield from (f"{name}.{path}" for path in secret_paths(inner))


def main():
    table = {}
    for file in sys.argv[1:]:
        for provider in json.loads(Path(file).read_bytes())["provider_schemas"].values():
            for prefix, kind in (("", "resource_schemas"), ("data.", "data_source_schemas")):
                for name, schema in provider.get(kind, {}).items():
                    table.setdefault(prefix + name, set()).update(secret_paths(schema["block"]))
    for name, paths in sorted(table.items()):
        if paths:
            print(name, *sorted(paths))


if __name__ == "__main__":
    main()
