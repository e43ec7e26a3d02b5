"""`terraloom convert`."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import TERRALOOM, Row, best, best_run, growth, main, run

from terraloom.document.hcl.reader import read_hcl

# 50 lines.
TEAM = """
variable "pools_N" {
  description = "The pools of team N."
  type = map(object({
    size   = optional(number, 1)
    spot   = optional(bool, false)
    taints = optional(map(string), {})
  }))
  default = { general = { size = 3 } }
}

locals {
  # Spot pools are billed apart.
  spot_N  = [for name, pool in var.pools_N : upper(name) if pool.spot && pool.size > 0]
  label_N = length(local.spot_N) > 0 ? join("-", local.spot_N) : "none"
}

resource "google_container_node_pool" "team_N" {
  for_each = var.pools_N
  name     = "team-N-${each.key}"
  cluster  = google_container_cluster.main.id

  autoscaling {
    min_node_count = each.value.size
    max_node_count = each.value.size * 2 + 1
  }

  node_config {
    spot   = each.value.spot
    labels = merge({ team = "N" }, { spot = local.label_N })

    dynamic "taint" {
      for_each = each.value.taints
      content {
        key    = taint.key
        value  = try(taint.value, "true")
        effect = "NO_SCHEDULE"
      }
    }
  }

  lifecycle {
    ignore_changes = [initial_node_count]
  }
}

output "team_N" {
  value = values(google_container_node_pool.team_N)[*].name
}
"""
CLUSTER = 'resource "google_container_cluster" "main" {\n  name = "main"\n}\n'


def module(lines: int) -> str:
    teams = range(lines // TEAM.count("\n"))
    return CLUSTER + "".join(TEAM.replace("_N", f"_{team}").replace("-N", f"-{team}") for team in teams)


def convert(scratch: Path, lines: int) -> float:
    source = scratch / str(lines)
    source.mkdir()
    (source / "main.tf").write_text(module(lines))
    commands = [[TERRALOOM, "convert", source, "--output", scratch / f"{lines}-{n}"] for n in range(2)]
    return min(run(command).seconds for command in commands)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        small, usual, large = (convert(scratch, lines) for lines in (50, 4_000, 40_000))
        bare = best_run([sys.executable, "-c", "import hcl2; hcl2.loads('')"]).seconds
    yield Row("convert, 50 lines", small, bare, "loading the parser")
    yield Row("convert, 4,000 lines", usual, 10, "the limit", 1)
    yield growth("convert, 40,000 lines", large, usual)

    import hcl2

    source = module(4_000)
    parse = best(lambda: hcl2.parses_to_tree(source))
    yield Row(
        "read 4,000 lines of HCL", best(lambda: read_hcl(source, "main.tf")), parse, "python-hcl2 alone", 2
    )


if __name__ == "__main__":
    main(rows)
