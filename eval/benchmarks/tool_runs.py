"""Runs posit-quantize, and measures what the run costs."""

import os
import shlex
import subprocess
import tempfile
import time
from dataclasses import dataclass


class ToolError(Exception):
    """The command did not exit with 0."""


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float
    # Linux starts a child's peak at its parent's, so the caller must stay small.
    peak_bytes: int


def run_tool(*command: object) -> Run:
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            raise ToolError(
                f"{shlex.join(words)} ended with status {process.returncode}\n"
                + errors.read().rstrip()
            )
        return Run(output.read(), seconds, usage.ru_maxrss * 1024)
