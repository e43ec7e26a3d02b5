"""Planning many stacks as one."""
