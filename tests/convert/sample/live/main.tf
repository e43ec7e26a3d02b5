# A module that uses most of the language, and needs no cloud.

terraform {
  required_version = ">= 1.6"
  required_providers {
    random = { source = "hashicorp/random", version = "~> 3.0" } # remark 1
    pki    = { source = "hashicorp/tls" }
  }
}

provider "random" {
  alias = "spare"
}

variable "env" {
  type = string
  validation {
    # remark 2
    condition     = contains(["dev", "prod"], var.env)
    error_message = "Not ${var.env}."
  }
}

variable "teams" {
  description = "Who owns $${what}."
  type = map(object({
    size = optional(number, 2) # remark 3
    tags = optional(list(string), [])
  }))
  default = { web = { tags = ["a", "b"] }, db = { size = 3 } }
}

variable "class" {
  type    = number
  default = 60 * 60
}

variable "größe" {
  default = null
}

variable "secret" {
  type      = string
  sensitive = true
  default   = "$${kept}"
}

locals {
  // remark 4
  env    = upper(var.env)
  sizes  = [for name, team in var.teams : team.size if name != "none"]
  by_tag = { for pair in flatten([for k, t in var.teams : [for t in t.tags : { team = k, tag = t }]]) : pair.team => pair.tag... }
  math   = [-var.class % 7, (var.class - (1 - 2)) / 8, 1 / 4, local.sizes[0] + local.sizes[1], 0.1234567890123456789012]
  logic  = !(var.class > 1) || !true && local.sizes[0] <= 3
  script = <<-EOT
    #!/bin/sh
    echo "$${HOME}" '${var.env}' \
    %{for name in keys(var.teams)~}
      ${name}=${var.teams[name].size}%{if name == "db"}!%{endif}
    %{endfor~}
  EOT
  /* remark 5 */
}

resource "random_pet" "this" {
  count    = 2
  provider = random.spare
  length   = "3"
  prefix   = "${local.env}-${count.index + 1}"
  keepers = {
    flag      = true # remark 6
    (var.env) = 80
    nothing   = null
  }
  lifecycle {
    create_before_destroy = true
    ignore_changes        = [keepers["flag"], separator]
    replace_triggered_by  = [random_integer.this]
    postcondition {
      condition     = length(self.id) > 0
      error_message = "Empty."
    }
  }
}

resource "random_integer" "this" {
  min = 1
  max = var.class
  # remark 7
}

resource "tls_private_key" "team" {
  for_each  = var.teams
  provider  = pki
  algorithm = each.value.size > 2 ? "ED25519" : "ECDSA"
}

resource "tls_cert_request" "web" {
  provider        = pki
  private_key_pem = tls_private_key.team["web"].private_key_pem
  dns_names       = random_pet.this[*].id

  dynamic "subject" {
    for_each = var.env == "dev" ? [] : ["never"]
    content {}
  }
  # remark 8
  dynamic "subject" {
    for_each = { acme = var.env }
    iterator = it
    content {
      organization = it.key
      common_name  = lookup(it, "value")
    }
  }
}

resource "local_file" "motd" {
  filename   = "${path.module}/out/motd.txt"
  content    = templatefile("${path.module}/templates/${var.env}.tftpl", { who = file("../shared/who.txt") })
  depends_on = [module.tag]
}

resource "terraform_data" "émile" {
  input = { all = local.by_tag, path = path.module }
}

module "tag" {
  source   = "./modules/tag"
  for_each = toset(["x", "y"])
  name     = each.key
  ports    = [for size in local.sizes : { number = "80", size = size }]
  fallback = null
  providers = {
    random = random.spare
  }
}

# These two feed each other.
module "first" {
  source = "../shared/greet"
  a      = "one"
  b      = module.second.a
}

module "second" {
  source = "../shared/greet/"
  a      = module.first.a
  b      = "two"
}

moved {
  from = random_integer.old
  to   = random_integer.this
}

removed {
  from = random_pet.gone
  lifecycle {
    destroy = false
  }
}

import {
  for_each = { a = "5,1,9" }
  to       = random_integer.adopted[each.key]
  id       = each.value
}

resource "random_integer" "adopted" {
  for_each = toset(["a"])
  min      = 1
  max      = 9
}

output "env" {
  value = {
    locals  = [local.sizes, local.math, local.logic, local.script, var.größe, terraform.workspace]
    pets    = [random_pet.this.*.prefix[1], random_pet.this[0].keepers, range(var.class, 3598)]
    keys    = values(tls_private_key.team)[*].algorithm
    subject = tls_cert_request.web.subject[0].organization
    modules = [module.tag["x"].tag, module.first.b, module.second]
    data    = terraform_data.émile.output.all.web[max([0, 1]...)]
  }
  precondition {
    condition     = var.env != ""
    error_message = "No."
  }
}

output "secret" {
  value     = var.secret
  sensitive = true
}
# remark 9
