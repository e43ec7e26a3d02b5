"""`floor.py FROM TO`: the least that Python can do for an output folder, which is to load and write it."""

import json
import os
import sys

source, target = sys.argv[1:]
for name in os.listdir(f"{source}/stacks"):
    os.makedirs(f"{target}/{name}")
    with (
        open(f"{source}/stacks/{name}/cdk.tf.json") as given,
        open(f"{target}/{name}/cdk.tf.json", "w") as out,
    ):
        out.write(json.dumps(json.load(given)))
    if os.path.isdir(f"{source}/stacks/{name}/assets"):
        import shutil

        (site,) = os.scandir(f"{source}/stacks/{name}/assets/site")
        shutil.copytree(site, f"{target}/{name}/site")
        shutil.make_archive(f"{target}/{name}/bundle", "zip", site)
