"""The speed benchmark runs and checks its outputs. Its times are not tested."""

import re
import sys

from harness import BIN, ROOT, execute


def benchmark(*arguments, status=0):
    script = (sys.executable, ROOT / "eval/benchmarks/speed.py", "--rounds", 2)
    return execute(*script, "--tool", BIN / "posit-quantize", *arguments, status=status)


def test_outputs_are_checked(small):
    printed = benchmark(small[0], "--format", "16", "--min-db", 60).stdout
    assert re.search(r"^small( +[\d.]+){4} to", printed, re.MULTILINE)
    failed = benchmark(small[0], "--format", "8", "--min-db", 60, status=1)
    assert "under 60.0 dB" in failed.stderr
