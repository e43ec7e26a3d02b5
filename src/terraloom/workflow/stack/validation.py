from terraloom.workflow.stack.commands import validate_stack as validate_stack
