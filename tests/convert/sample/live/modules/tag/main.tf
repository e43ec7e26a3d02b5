terraform {
  required_providers {
    random = { source = "hashicorp/random" }
  }
}

variable "name" { type = string }
variable "ports" { type = list(object({ number = number, size = string, open = optional(bool) })) }
variable "fallback" { default = "unused" }

resource "random_id" "tag" {
  byte_length = 2
  keepers     = { folder = path.module, word = file("${path.module}/word.txt") }
}

output "tag" { value = [var.name, var.ports, var.fallback, random_id.tag.hex] }
