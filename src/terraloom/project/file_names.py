"""The names of what synthesis writes in an output folder."""

MANIFEST_FILE = "manifest.json"
STACKS_FOLDER = "stacks"
JSON_FILE = "cdk.tf.json"
HCL_FILE = "cdk.tf"
# With HCL output, blocks that have no schema to say what is a nested block stay in JSON, in this file.
UNTYPED_FILE = "untyped.tf.json"
CONFIGURATION_FILES = (JSON_FILE, HCL_FILE, UNTYPED_FILE)
METADATA_FILE = "metadata.json"
# What `add_files` put in a stack's folder, so that the next synthesis removes only that.
ADDED_FILES = ".added-files.json"
