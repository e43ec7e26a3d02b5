import re
import shutil

PROGRAM = """
    from imports.null.provider import NullProvider
    NullProvider(stack("main"), "null")
"""


def test_a_lock_is_neither_lowered_by_old_bindings_nor_passed_over(box):
    box.write(PROGRAM).run("provider", "add", "null")
    box.run("plan")
    lock = box.root / "terraloom-locks/main/opentofu.lock.hcl"
    good = lock.read_text()

    lock.write_text(newer := re.sub(r'(version += )".*"', r'\1"99.0.0"', good))
    assert "is locked at 99.0.0" in box.run("plan", code=1)
    assert lock.read_text() == newer

    lock.write_text(re.sub(r"h1:[^\"]+", f"h1:{'A' * 43}=", good))
    shutil.rmtree(box.root / "cdktf.out")
    assert "terraloom-locks/main/opentofu.lock.hcl" in box.run("plan", code=1)
