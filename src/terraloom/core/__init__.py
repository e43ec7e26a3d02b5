"""The construct tree, Terraform's elements, and their synthesis."""
