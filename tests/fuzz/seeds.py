"""Writes a fuzzer's first inputs: seeds.py TARGET FOLDER."""

import io
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1] / "e2e"))

import harness
import networks

NODE_TESTS = Path(onnx.__file__).parent / "backend/test/data/node"
# The choices of FuzzData.cpp.
ANY_DATA, TENSOR, LABELS, CLASSES = range(4)
MODELS, OPTIONS = range(5), range(6)


def models():
    """ONNX's node tests, and the same with constants for some or all inputs."""
    for folder in sorted(NODE_TESTS.iterdir()):
        model = onnx.load(folder / "model.onnx")
        yield model.SerializeToString()
        for index in reversed(range(len(model.graph.input))):
            if not model.graph.input[index].type.HasField("tensor_type"):
                break
            tensor = onnx.load_tensor(folder / f"test_data_set_0/input_{index}.pb")
            tensor.name = model.graph.input.pop().name
            model.graph.initializer.append(tensor)
            if index < 2:
                yield model.SerializeToString()


def extents():
    yield b"1, s0[1..64], 2 * ((s0[1..64] + 1) / 2) - 1"
    yield b"min(s0[0..9], 4) * s1[s0[0..9]..20]"


def plans():
    """Also leaves their network in the working folder."""
    net = networks.Layers()
    x = net.conv_relu(net.conv_relu("x", 2, 4, 1), 4, 4, 3, group=4)
    x = net.op("MaxPool", x, kernel_shape=[2, 2])
    net.dense(net.op("Flatten", x), 64, 2, output="y")
    model = net.model((1, 2, 5, 5))
    for options in (), ("--weights", "4"), ("--format", "posit16e1"):
        with tempfile.TemporaryDirectory() as scratch:
            samples = harness.random_samples(model, 32)
            folder = harness.compile_model(
                model, scratch, "--emit", "fused", *options, calibration=samples
            ).folder
            Path("network.mlir").write_text((folder / "model.fused.mlir").read_text())
            plan = (folder / "plan.json").read_bytes()
            yield plan
            for codes in folder.glob("*.bin"):
                yield plan + b"\0" + codes.read_bytes()


def saved(save, *arguments, **keywords):
    file = io.BytesIO()
    save(file, *arguments, **keywords)
    return file.getvalue()


def with_choices(role, files, options=(0,)):
    for file, model, option in product(files, MODELS, options):
        yield bytes([role, model, option]) + file


def make_arrays(types):
    for kind, shape in product(types, [(2, 4), (1, 3, 4, 4), (4,), (2, 2, 2, 1)]):
        yield (np.arange(np.prod(shape)).reshape(shape) % 2).astype(kind)


def arrays():
    files = []
    for array in make_arrays(["<f4", ">f8", "f2", "g", "?", "i1", ">u8"]):
        files += [saved(np.save, array), saved(np.save, np.asfortranarray(array))]
    for save in np.savez, np.savez_compressed:
        files.append(saved(save, x=np.ones((2, 4)), labels=[0, 1]))
        files.append(saved(save, x=np.ones((2, 2)), mask=np.ones((2, 2), bool)))
    return with_choices(ANY_DATA, files)


def tensors():
    files = []
    for array in make_arrays(["f4", "f8", "f2", "?", "i1", "u8"]):
        raw = numpy_helper.from_array(array, "x")
        typed = onnx.helper.make_tensor("x", raw.data_type, array.shape, array)
        files += [raw.SerializeToString(), typed.SerializeToString()]
    return with_choices(TENSOR, files)


def encodings(texts):
    return [text.encode(name) for text in texts for name in ("utf-8-sig", "utf-16")]


def tables():
    texts = [
        "1,2,3,4\n5,6,7e-3,-inf\n",
        'Title\r\n\r\nid;a;b;c;d;label\r\n1;1,5;"2.000,5";3;4;cat\r\n2;1;2;3;4;dog\r\n',
        "# note\n\tx_0\tx_1\tmask_0\tmask_1\n0\t1\t2\tTRUE\tFALSE\nTotal\t1\t2\t1\t0\n",
        "1 2  3 4 1\n1 2 3 4 0\n",
    ]
    return with_choices(ANY_DATA, encodings(texts), OPTIONS[:5])


def labels():
    texts = ["0\n1\n0\n", "file,label\nb.npy,dog\na,cat\nc d.npy,cat\n"]
    texts += ["a.npy 0\nb.npy 1\nc d.npy 1\n", ",0\n0,1\n1,0\n2,1\n", "0,1,1\n"]
    files = [*encodings(texts), saved(np.save, [0, 1, 1])]
    yield from with_choices(LABELS, files, OPTIONS[:3])
    yield from with_choices(CLASSES, encodings(["cat a pet\ndog\n"]))


def pictures():
    pixels = np.random.default_rng(0).integers(0, 256, (6, 9, 3), np.uint8)
    turned = Image.Exif()
    turned[0x0112] = 6
    files = []
    kinds = {"PNG": ["RGBA", "LA", "P", "1", "I;16"], "JPEG": ["RGB", "L", "CMYK"]}
    for kind, modes in kinds.items():
        for mode, progressive in product(modes, [False, True]):
            save = Image.fromarray(pixels).convert(mode).save
            files.append(saved(save, kind, exif=turned, progressive=progressive))
    return with_choices(ANY_DATA, files, (0, 5))


def main():
    _, target, folder = sys.argv
    makers = [models, plans, extents, arrays, tensors, tables, labels, pictures]
    (make,) = [maker for maker in makers if maker.__name__ == target]
    for index, seed in enumerate(make()):
        if len(seed) <= 8192:
            Path(folder, f"seed-{index}").write_bytes(seed)


if __name__ == "__main__":
    main()
