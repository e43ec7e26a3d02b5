import subprocess
import sys

import pytest

ROUNDED = """
import os, sys
os.urandom = lambda size: int(sys.argv[1]).to_bytes(size)
from terraloom import App, TerraformStack, TerraformVariable
from terraloom.errors import TextError
from terraloom.expr import markers

number = TerraformVariable(TerraformStack(App(), "main"), "v").number_value
for form in ("%.0e", "%.1e", "%.2e", "%.1g", "%g", "%f"):
    try:
        markers.refuse_damage([form % number])
    except TextError:
        print(form)
"""


@pytest.mark.parametrize("random_digits", [0, 49_999, 50_000, 99_500, 99_999])
def test_a_rounded_number_marker_is_refused_whatever_its_random_digits(random_digits):
    command = [sys.executable, "-c", ROUNDED, str(random_digits)]
    refused = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert refused == ["%.0e", "%.1e", "%.2e", "%.1g", "%g", "%f"]
