"""One configuration model, which is Terraform's JSON syntax as plain data, and its two written forms."""
