"""Install the real engines, providers and PostgreSQL that the tests run against, into `.tools`."""

import asyncio
import json
import os
import shutil
from pathlib import Path

import rattler

TOOLS = Path(__file__).resolve().parent.parent / ".tools"
PACKAGES = [
    "opentofu ==1.11.5",
    "terraform ==1.15.5",
    "postgresql",
    "terraform-provider-google ==7.33.0",
    "terraform-provider-random ==3.9.0",
    "terraform-provider-local ==2.9.0",
    "terraform-provider-null ==3.3.0",
    "terraform-provider-tls ==4.3.0",
]


async def install() -> None:
    records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, TOOLS, show_progress=False)


def configure_mirror() -> None:
    """Serve the providers under both engines' registry names, and allow no other source."""
    plugins = TOOLS / "plugins"
    for_opentofu = plugins / "registry.opentofu.org"
    shutil.rmtree(for_opentofu, ignore_errors=True)
    shutil.copytree(plugins / "registry.terraform.io", for_opentofu, copy_function=os.link)
    (TOOLS / "mirror.tfrc").write_text(
        "provider_installation {\n"
        f"  filesystem_mirror {{\n    path = {json.dumps(str(plugins), ensure_ascii=False)}\n  }}\n"
        "}\n",
        encoding="utf-8",
    )


if __name__ == "__main__":
    asyncio.run(install())
    configure_mirror()
