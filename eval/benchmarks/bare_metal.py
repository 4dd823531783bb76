"""Builds C with GCC for the core of an output folder, and counts it in QEMU."""

import os
import re
import shlex
import struct
import subprocess
from pathlib import Path

from builds import ToolError, run_tool

PLUGIN = Path(__file__).resolve().parents[2] / "runtime/device/CountInstructions.c"
# An InstructionCounter of runtime/device/Protocol.h.
COUNTER = struct.Struct("4Q")


class Core:
    """The compiler, the start-up code and the board that a folder's Makefile names."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        makefile = (folder / "Makefile").read_text()
        settings = dict(re.findall(r"^(\w+) = (.*)$", makefile, re.MULTILINE))
        flags = settings["CORE"].replace("$(FLOAT_ABI)", settings.get("FLOAT_ABI", ""))
        self.compiler = [settings["gcc"], *flags.split()]
        if "riscv" in settings["gcc"]:
            self.compiler.append("--specs=picolibc.specs")
        [command] = re.findall(r"^\t(qemu.*) \$<$", makefile, re.MULTILINE)
        self.emulator = shlex.split(command)
        self.plugin = folder / "counter.so"
        run_tool("cc", "-shared", "-fPIC", "-O2", PLUGIN, "-o", self.plugin)

    def count_all(self, image: Path) -> int:
        with open(os.memfd_create("counter"), "r+b", buffering=0) as counter:
            counter.write(COUNTER.pack(0, 1 << 32, 0, 0))
            plugin = f"{self.plugin},counter={counter.fileno()}"
            run = subprocess.run(
                [*self.emulator, image, "-plugin", plugin],
                pass_fds=[counter.fileno()],
                capture_output=True,
                text=True,
                check=False,
            )
            if run.returncode != 0:
                raise ToolError(f"QEMU ended with {run.returncode}\n{run.stderr}")
            counter.seek(0)
            count: int = COUNTER.unpack(counter.read())[2]
            return count

    def count_call(self, program: str, *options: object) -> int:
        """What one more of its `CALLS` adds to a run of `program`."""
        source, image = self.folder / "counted.c", self.folder / "counted.elf"
        source.write_text(program)
        counts = []
        for calls in (1, 2):
            run_tool(
                *(*self.compiler, "-O2", f"-DCALLS={calls}", "-nostartfiles"),
                *("-T", self.folder / "link.ld", "-Wl,--gc-sections", "-o", image),
                *(source, self.folder / "startup.c", *options),
            )
            counts.append(self.count_all(image))
        return counts[1] - counts[0]
