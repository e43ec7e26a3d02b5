"""Install CDK Terrain and Terragrunt into `.peer`, for the slow tests and the benchmarks.

.peer/python        a virtual environment with cdktn and its google and random packages
.peer/node          Node, which both the library and the command line need on PATH
.peer/terragrunt    Terragrunt, without an engine of its own
.peer/node_modules  cdktn, cdktn-cli, constructs and @cdktn/provider-google
"""

import asyncio
import os
import shutil
import subprocess
import tarfile
import tempfile
import venv
from pathlib import Path

import rattler

PEER = Path(__file__).resolve().parent.parent / ".peer"
PYTHON = PEER / "python" / ("Scripts" if os.name == "nt" else "bin") / "python"
NODE = PEER / "node" / ("" if os.name == "nt" else "bin")
DONE = PEER / ".installed"

LIBRARIES = ["cdktn==0.24.0", "constructs==10.7.2", "typeguard==2.13.3"]
# The newest google package, which loads its modules lazily: older ones are several times slower.
# The random one binds the provider version in `.tools`. It asks for an older cdktn, and runs on this one.
PROVIDERS = ["cdktn-provider-google==21.1.0", "cdktn-provider-random==14.1.0"]
TERRAGRUNT = "terragrunt >=1.0.6"
NODE_PACKAGES = ["cdktn@0.24.0", "cdktn-cli@0.24.0", "constructs@10.7.2"]


def install_python() -> None:
    venv.create(PEER / "python", with_pip=True)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, *LIBRARIES], check=True)
    # Only the few modules that a program imports are worth compiling.
    subprocess.run([*pip, "--no-deps", "--no-compile", *PROVIDERS], check=True)


async def install_programs() -> None:
    machine = rattler.VirtualPackage.detect()
    node = await rattler.solve(["conda-forge"], ["nodejs 22.*"], virtual_packages=machine)
    await rattler.install(node, PEER / "node", show_progress=False)
    solved = await rattler.solve(["conda-forge"], [TERRAGRUNT], virtual_packages=machine)
    terragrunt = [record for record in solved if record.name.normalized == "terragrunt"]
    await rattler.install(terragrunt, PEER / "terragrunt", show_progress=False)


def install_node_packages() -> None:
    (PEER / "package.json").write_text('{"private": true}\n', encoding="utf-8")
    path = os.pathsep.join([str(NODE), os.environ["PATH"]])
    npm = [shutil.which("npm", path=path), "install", "--no-audit", "--no-fund", "--loglevel=error"]
    subprocess.run([*npm, *NODE_PACKAGES], cwd=PEER, env={**os.environ, "PATH": path}, check=True)


def unpack_google_for_node() -> None:
    """The Python package carries the Node one, so both runtimes are timed on the very same bindings."""
    (packed,) = PEER.glob("python/**/cdktn_provider_google/_jsii/*.tgz")
    target = PEER / "node_modules" / "@cdktn" / "provider-google"
    shutil.rmtree(target, ignore_errors=True)
    target.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=PEER) as scratch, tarfile.open(packed) as archive:
        archive.extractall(scratch, filter="data")
        Path(scratch, "package").rename(target)


if __name__ == "__main__":
    DONE.unlink(missing_ok=True)
    install_python()
    asyncio.run(install_programs())
    install_node_packages()
    unpack_google_for_node()
    DONE.touch()
