"""Reads what `--emit asm` writes."""

import re

# The instruction that multiplies pairs of int16 on x86, with VNNI or without.
INTEGER_PRODUCT = re.compile("pmaddwd|pdpwssd")


def read_assembly(build):
    (path,) = build.folder.glob("*.s")
    return path.read_text()


def split_kernels(assembly):
    """The code of each kernel, in the order of the network."""
    pattern = r"^\w+\.\d+:$(.*?)^\.Lfunc_end"
    return re.findall(pattern, assembly, re.MULTILINE | re.DOTALL)


def find_inner_loops(assembly):
    """The code from each label to a branch back to it, with no other loop between."""
    pattern = r"^(\.LBB\w+):((?:(?!^\.LBB).)*?)\1$"
    return [body for _, body in re.findall(pattern, assembly, re.MULTILINE | re.DOTALL)]


def find_spills(loop, function):
    """The instructions of a loop that touch the stack. Kernels keep no array there."""
    bases = ["%rsp", "sp"]
    if re.search(r"movq\s+%rsp, %rbp", function):
        bases.append("%rbp")
    return re.findall(rf"^.*(?<!\w)(?:{'|'.join(bases)})\b.*$", loop, re.MULTILINE)
