"""The names that synthesis and the commands after it must agree on."""

MANIFEST_FILE = "manifest.json"
STACKS_FOLDER = "stacks"
JSON_FILE = "cdk.tf.json"
HCL_FILE = "cdk.tf"
# With HCL output, blocks that have no schema to say what is a nested block stay in JSON, in this file.
UNTYPED_FILE = "untyped.tf.json"
# With JSON output, large locals stand in this file, where the engine reads them far faster.
LOCALS_FILE = "locals.cdk.tf"
CONFIGURATION_FILES = (JSON_FILE, HCL_FILE, UNTYPED_FILE, LOCALS_FILE)
METADATA_FILE = "metadata.json"
# What `add_files` put in a stack's folder, so that the next synthesis removes only that.
ADDED_FILES = ".added-files.json"
# Where the local modules of a stack are, from its folder.
LOCAL_MODULES = ".local-modules.json"
# The files of a module that an engine reads as its code.
CODE_SUFFIXES = (".tf", ".tofu", ".tf.json", ".tofu.json")
# What no copy of a module takes along.
NOT_IN_MODULES = (".git", ".terraform", ".terraloom", ".venv", "__pycache__", "*.tfstate", "*.tfstate.*")
CROSS_STACK_PREFIX = "cross-stack-output-"
# In the project, to be committed: a folder for each stack, with its record and its lock files.
LOCKS_FOLDER = "terraloom-locks"
# In the project: what belongs to this machine alone, and in it the zips that `migrate` kept.
PRIVATE_FOLDER = ".terraloom"
KEPT_ARCHIVES = f"{PRIVATE_FOLDER}/archives"


def asset_record(stack: str) -> str:
    return f"{LOCKS_FOLDER}/{stack}/assets.json"


def default_state_file(stack: str) -> str:
    return f"terraform.{stack}.tfstate"
