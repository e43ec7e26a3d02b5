from cli_support import box, each_box, either_box  # noqa: F401
from postgres import database, postgres  # noqa: F401
