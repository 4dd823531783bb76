"""Builds programs around a library, for this machine or for QEMU's boards."""

import re
import shutil
import tempfile
from pathlib import Path

import numpy as np
from harness import execute

PROGRAM = """
#include "{name}.h"
void boardPrintHex(uint32_t value);
static char arena[{name}_ARENA_BYTES + 1] __attribute__((aligned(64)));
{buffers}
int main(void) {{
  {prelude}
  int status = {name}_{entry}(arena, inputs, outputs);
  for (int i = 0; i < {name}_OUTPUT_COUNT; ++i)
    for (int at = 0; at < sizes[i]; ++at)
      boardPrintHex(((unsigned char *)outputs[i])[at]);
  return status;
}}
"""

HOSTED = """
#include <stdio.h>
void boardPrintHex(uint32_t value) { fprintf(stderr, "%08x", value); }
"""


def copy_folder(build):
    return shutil.copytree(
        build.folder, Path(tempfile.mkdtemp(dir=build.folder.parent), "copy")
    )


def make(folder, *arguments, status=0):
    """Returns what the compiler and the board print."""
    return execute("make", "-s", "-C", folder, *arguments, status=status).stderr


def macro(build, suffix):
    """The text of NAME_suffix, or None."""
    name = build.report["name"]
    header = (build.folder / f"{name}.h").read_text()
    found = re.search(rf"^#define {name}_{suffix} (.*)", header, re.MULTILINE)
    return found and found[1]


def declare(inputs, outputs):
    lines = []
    for i, array in enumerate(inputs):
        values = ",".join(map(str, array.tobytes()))
        lines.append(f"static const _Alignas(8) unsigned char in{i}[] = {{{values}}};")
    for i, array in enumerate(outputs):
        lines.append(f"static _Alignas(8) char out{i}[{array.nbytes}];")
    for declaration, items in (
        ("const void *inputs", [f"in{i}" for i in range(len(inputs))]),
        ("void *const outputs", [f"out{i}" for i in range(len(outputs))]),
        ("const int sizes", [str(array.nbytes) for array in outputs]),
    ):
        lines.append(f"static {declaration}[] = {{{','.join(items)}}};")
    return "\n".join(lines)


def call(build, entry, inputs, outputs, prelude=""):
    """Calls NAME_entry from C, and returns arrays like those of `outputs`."""
    folder, name = copy_folder(build), build.report["name"]
    source = PROGRAM.format(
        name=name, entry=entry, buffers=declare(inputs, outputs), prelude=prelude
    )
    if (folder / "Makefile").exists():
        (folder / "example.c").write_text(source)
        printed = make(folder, "run")
    else:
        (folder / "example.c").write_text(source + HOSTED)
        execute("cc", "example.c", f"lib{name}.a", cwd=folder)
        printed = execute(folder / "a.out").stderr
    data = bytes(int(word, 16) for word in re.findall(r"000000\w\w", printed))
    results = []
    for like in outputs:
        part, data = data[: like.nbytes], data[like.nbytes :]
        results.append(np.frombuffer(part, like.dtype).reshape(like.shape))
    assert data == b""
    return results
