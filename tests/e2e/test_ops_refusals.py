"""What a node with faulty operands or attributes is told."""

import numpy as np
import pytest
from harness import make_model, refusal, save_model
from onnx import helper

SHAPES = {"v": (4,), "m": (2, 3), "t": (1, 2, 4), "x": (1, 2, 3, 4), "e": (0, 2)}
CROP = {"coordinate_transformation_mode": "tf_crop_and_resize"}
# An operand is the name of an input, or else the value of a constant.
CASES = [
    ("ArgMax", ["e"], {}, "axis 0 is empty"),
    ("Attention", ["m", "m", "m"], {}, "needs rank 3 or 4"),
    ("Attention", ["t", "t", "t"], {"q_num_heads": 3}, "cannot form 3 heads"),
    ("Attention", ["x", "x", "x", "", "x"], {}, "must come together"),
    ("Attention", ["t", "x", "x"], {"q_num_heads": 2}, "do not fit together"),
    ("Attention", ["x", "x", "x"], {"qk_matmul_output_mode": 4}, "from 0 to 3"),
    ("ConvTranspose", ["t", "t"], {}, "does not fit an input"),
    ("ConvTranspose", ["t", [[[1.0]], [[1.0]]]], {"pads": [2, 2]}, "nothing is left"),
    ("CumSum", ["m", [0, 1]], {}, "its axis must be one number"),
    ("DepthToSpace", ["m"], {"blocksize": 1}, "needs rank 4"),
    ("DepthToSpace", ["x"], {"blocksize": 0}, "'blocksize' is out of range"),
    ("DepthToSpace", ["x"], {"blocksize": 2}, "2 channels cannot fill blocks"),
    ("Einsum", ["m"], {}, "attribute 'equation' is missing"),
    ("Einsum", ["m"], {"equation": "ij,jk"}, "does not have 1 inputs"),
    ("Einsum", ["m", "m"], {"equation": "ij,jk"}, "term 'jk' does not fit"),
    ("Einsum", ["m"], {"equation": "ij->k"}, "'k' is no valid output term"),
    ("EyeLike", ["v"], {}, "needs rank 2"),
    ("Gather", ["e", [0]], {}, "indices into an empty axis"),
    ("GatherElements", ["m", [0]], {}, "do not fit data of shape [2, 3]"),
    ("GatherElements", ["v", [4]], {}, "index 4 is outside an axis of size 4"),
    ("GatherND", ["v", [0, 0]], {}, "with 0 batch axes do not fit"),
    ("GatherND", ["m", [0, 3]], {}, "index_out_of_range"),
    ("GroupNormalization", ["x", "v", "v"], {"num_groups": 3}, "cannot form 3 groups"),
    ("HannWindow", [-1], {}, "is out of range"),
    ("InstanceNormalization", ["x", "v", "v"], {}, "'v' has shape [4], but must"),
    ("LpNormalization", ["m"], {"p": 3}, "must be 1 or 2"),
    ("LpPool", ["t"], {"p": 0}, "'p' must be positive"),
    ("OneHot", [[1], 0, [0, 1]], {}, "a depth of 0"),
    ("Resize", ["m"], {}, "either scales or sizes"),
    ("Resize", ["m", "", "v"], {}, "'v' must be constant"),
    ("Resize", ["m", "", [2.0]], {}, "1 scales for 2 axes"),
    ("Resize", ["m", "", "", [2]], {}, "1 sizes for 2 axes"),
    ("Resize", ["v", "", [-1.0]], {}, "a scale of -1"),
    ("Resize", ["e", "", "", [2, 2]], {}, "is empty, and cannot grow"),
    ("Resize", ["v", "", "", [2**23]], {}, "longer than the limit"),
    ("Resize", ["v", "", "", [2]], CROP, "must be 2 finite numbers"),
    ("Resize", [[True], "", "", [2]], {"mode": "linear"}, "cannot be interpolated"),
    ("ReverseSequence", ["m", [1]], {"time_axis": 1}, "and the other 1"),
    ("RotaryEmbedding", ["x", "m", "m"], {"rotary_embedding_dim": 3}, "in pairs"),
    ("ScatterND", ["v", [[-5]], np.float32([1])], {}, "index -5 is outside"),
    ("SpaceToDepth", ["x"], {"blocksize": 2}, "cannot be cut into blocks"),
    ("TensorScatter", ["m", "m"], {}, "must not be the batch"),
    ("Tile", ["v", [-1]], {}, "must not be negative"),
    ("TopK", ["v", [5]], {}, "one number from 0 to 4"),
    ("Trilu", ["m", [1, 2]], {}, "k has shape [2]"),
]


@pytest.mark.parametrize(("op", "operands", "attributes", "message"), CASES)
def test_refusal(op, operands, attributes, message, tmp_path):
    names = [x if isinstance(x, str) else f"w{i}" for i, x in enumerate(operands)]
    weights = {
        n: np.asarray(x)
        for n, x in zip(names, operands, strict=True)
        if n.startswith("w")
    }
    inputs = {name: SHAPES[name] for name in names if name in SHAPES} or SHAPES
    node = helper.make_node(op, names, ["y"], name="faulty", **attributes)
    model = save_model(
        make_model([node], inputs, ["y"], weights, 24), tmp_path / "m.onnx"
    )
    error = refusal(model, "--format", "fp32", "-o", tmp_path / "out")
    assert f"node 'faulty' ({op})" in error
    assert message in error
