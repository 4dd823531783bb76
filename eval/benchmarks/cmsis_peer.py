"""Writes C that calls CMSIS-NN with the shapes of a network's layers."""

import math
import re
from collections.abc import Iterator

from builds import ToolError

SHAPE = re.compile(r"tensor<((?:\d+x)*)")
OP = re.compile(r"= nn\.(conv|matmul|pool|softmax|map|reduce) (.*)")


def read_list(text: str, name: str) -> list[int]:
    [numbers] = re.findall(name + r" \[(.*?)\]", text)
    return [int(number) for number in numbers.split(",")]


def spell(kind: str, *numbers: int) -> str:
    return f"(cmsis_nn_{kind}){{{', '.join(map(str, numbers))}}}"


def spell_window(text: str) -> str:
    if set(read_list(text, "dilations")) != {1}:
        raise ToolError("the peer's harness has no dilated windows")
    tiles = [reversed(read_list(text, name)) for name in ("strides", "pads")]
    return ", ".join(spell("tile", *tile) for tile in tiles)


def call_layer(op: str, text: str) -> str:
    """Empty for what an int8 runtime folds into the layer before."""
    shapes = [[int(n) for n in s.split("x")[:-1]] for s in SHAPE.findall(text)]
    first, last = shapes[0], shapes[-1]
    rows = math.prod(last[:-1])
    if op == "map":
        adds = len(shapes) == 3 and first == shapes[1] == last
        return f"add({math.prod(last)});" if adds else ""
    if op == "matmul":
        return f"connect({rows}, {first[-1]}, {last[-1]});"
    if op == "softmax":
        return f"softmax({rows}, {last[-1]});"
    if len(first) != 4 or op == "reduce":
        raise ToolError(f"the peer's harness has no such {op}")
    source, result = spell("dims", *first), spell("dims", *last)
    if op == "pool":
        window = spell("dims", 1, *read_list(text, "window"), 1)
        maximum = int(text.startswith("max"))
        return f"pool({maximum}, {source}, {window}, {result}, {spell_window(text)});"
    outputs, inputs, height, width = shapes[1]
    weights = spell("dims", outputs, height, width, inputs)
    return f"convolve({source}, {weights}, {result}, {spell_window(text)});"


def list_calls(fused: str) -> Iterator[str]:
    """`fused` is that stage, so dead channels are gone on both sides."""
    for op, text in OP.findall(fused):
        yield call_layer(op, text)


def write_program(fused: str) -> str:
    calls = "\n".join(filter(None, list_calls(fused)))
    return f"""#include "cmsis_layers.h"
int main(void) {{
  prepare();
  for (volatile int call = 0; call < CALLS; ++call) {{
{calls}
  }}
  return 0;
}}
"""
