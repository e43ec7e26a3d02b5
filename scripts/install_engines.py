"""Install the real engines, providers and PostgreSQL that the tests run against, into `.tools`.

With --slow, install what only the slow tests need, over 2 GB, into `.tools/slow`.
"""

import asyncio
import json
import os
import shutil
import sys
from pathlib import Path

import rattler

TOOLS = (Path(__file__).resolve().parent.parent / ".tools").resolve()
PACKAGES = [
    "opentofu ==1.11.5",
    "terraform ==1.15.5",
    "postgresql",
    "terraform-provider-google ==7.33.0",
    "terraform-provider-random ==3.9.0",
    "terraform-provider-local ==2.9.0",
    "terraform-provider-null ==3.3.0",
    "terraform-provider-tls ==4.3.0",
    "terraform-provider-archive ==2.8.0",
]
SLOW_PACKAGES = [
    "terraform ==1.15.5",  # The providers would otherwise bring 0.12.
    "terraform-provider-aws ==6.46.0",
    "terraform-provider-azurerm ==4.74.0",
    "terraform-provider-kubernetes ==3.1.0",
    "terraform-provider-postgresql ==1.26.0",
    "kubernetes-server ==1.34.3",
    "kubernetes-client ==1.34.3",
    "etcd ==3.4.16",
]
# This build predates plugin folders and asks for Terraform 0.12, so it gets a prefix of its own, alone.
DIGITALOCEAN = "1.20.0"


async def install(packages: list[str], prefix: Path) -> None:
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


async def install_digitalocean() -> None:
    wanted = f"terraform-provider-digitalocean =={DIGITALOCEAN}"
    found = await rattler.Gateway().query(
        ["conda-forge"], [rattler.Platform.current()], [wanted], recursive=False
    )
    records = [record for channel in found for record in channel]
    if not records:
        print(f"There is no {wanted} for this platform, so the tests that need it will be skipped.")
        return
    prefix = TOOLS / "digitalocean"
    await rattler.install(records[:1], prefix, show_progress=False)
    (binary,) = prefix.glob("**/terraform-provider-digitalocean_v*")
    hashicorp = TOOLS / "plugins" / "registry.terraform.io" / "hashicorp"
    (platform,) = hashicorp.glob("null/*/*")
    folder = hashicorp.parent / "digitalocean" / "digitalocean" / DIGITALOCEAN / platform.name
    folder.mkdir(parents=True, exist_ok=True)
    link(binary, folder / binary.name)


def link(source: str | Path, target: str | Path) -> None:
    """A hard link. One that is already right stays, since a test may be running it."""
    if not (os.path.exists(target) and os.path.samefile(source, target)):
        Path(target).unlink(missing_ok=True)
        os.link(source, target)


def configure_mirror(prefix: Path) -> None:
    """Serve the providers under both engines' registry names, and allow no other source."""
    plugins = prefix / "plugins"
    for_terraform, for_opentofu = plugins / "registry.terraform.io", plugins / "registry.opentofu.org"
    for version in for_opentofu.glob("*/*/*"):
        if not (for_terraform / version.relative_to(for_opentofu)).exists():
            shutil.rmtree(version)
    shutil.copytree(for_terraform, for_opentofu, copy_function=link, dirs_exist_ok=True)
    paths = (json.dumps(str(one / "plugins"), ensure_ascii=False) for one in dict.fromkeys([TOOLS, prefix]))
    mirrors = "".join(f"  filesystem_mirror {{\n    path = {path}\n  }}\n" for path in paths)
    (prefix / "mirror.tfrc").write_text(f"provider_installation {{\n{mirrors}}}\n", encoding="utf-8")


if __name__ == "__main__":
    if sys.argv[1:] == ["--slow"]:
        asyncio.run(install(SLOW_PACKAGES, TOOLS / "slow"))
        configure_mirror(TOOLS / "slow")
    else:
        asyncio.run(install(PACKAGES, TOOLS))
        asyncio.run(install_digitalocean())
        configure_mirror(TOOLS)
