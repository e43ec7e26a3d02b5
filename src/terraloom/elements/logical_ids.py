"""The former home of the names, until `convert` has moved."""

from terraloom.project.logical_ids import logical_id as logical_id
