"""Moving a CDKTF project to terraloom, with proof that its configuration stays the same.

The project is surveyed, rewritten in a scratch copy, synthesized there and compared with the old tool's
output. Only then is the real folder touched.
"""

from terraloom.migrate.changes import FileEdit
from terraloom.migrate.migration import Report, migrate
from terraloom.migrate.notices import Notice, Place

__all__ = ["FileEdit", "Notice", "Place", "Report", "migrate"]
