"""What can be told of a local module from its text alone, with no parser and no engine."""

from __future__ import annotations

import os
import re


def module_sources(folder: str) -> list[str]:
    """The text of a module's own configuration files."""
    texts = []
    for name in sorted(os.listdir(folder)):
        if name.endswith((".tf", ".tofu", ".tf.json", ".tofu.json")) and os.path.isfile(
            os.path.join(folder, name)
        ):
            with open(os.path.join(folder, name), encoding="utf-8-sig", errors="replace") as file:
                texts.append(file.read())
    return texts


def may_be_sensitive(folder: str, output: str) -> bool:
    """Whether a local module's output could be secret.

    A module need not mark an output that it fills from a secret, so one that names a secret counts too.
    """
    text = "\n".join(module_sources(folder))
    blocks = re.split(r"(?m)^(?=[a-z]+[ \t]+[\"{\w])", text)
    own = [block for block in blocks if re.match(rf'output\s+"?{re.escape(output)}"?\s', block)]
    own = own or ([block for block in blocks if block.startswith("output")] if not output else [text])
    marked = [block for block in blocks if re.search(r'\bsensitive"?\s*(?:[=:]\s*"?true|\()', block)]
    secrets = [rf"var\.{name}\b" for block in marked for name in re.findall(r'^variable\s+"?([\w-]+)', block)]
    secrets.append(r"\.\w*(?:password|secret|token|private_key|client_key|kube_?config)|random_password\.")
    if any(
        block.startswith("locals") and (block in marked or re.search("|".join(secrets), block))
        for block in blocks
    ):
        secrets.append(r"local\.")
    return any(block in marked or re.search("|".join(secrets), block) for block in own)
