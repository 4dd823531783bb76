"""Pictures for the tests, and what Pillow makes of them."""

import struct
import zlib

import harness
import numpy as np
from onnx import TensorProto, helper
from PIL import Image

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32)


def noise(height, width, seed=0):
    """Noise shows a filter or an offset that is off by a hair."""
    rng = np.random.default_rng(seed)
    return Image.fromarray(rng.integers(0, 256, (height, width, 3), np.uint8))


def save(picture, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path, **options)
    return path


def save_raw_png(path, size, depth, colour_type, rows, interlaced=False):
    """Writes the kinds of PNG that Pillow only reads. `rows` are arrays of samples."""

    def chunk(kind, data):
        check = zlib.crc32(kind + data)
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", check)

    header = struct.pack(">IIBBBBB", *size, depth, colour_type, 0, 0, interlaced)
    data = b"".join(b"\0" + row.astype(f">u{depth // 8}").tobytes() for row in rows)
    chunks = [(b"IHDR", header), (b"IDAT", zlib.compress(data)), (b"IEND", b"")]
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*c) for c in chunks))


def adam7_rows(pixels):
    passes = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2)]
    passes += [(0, 1, 2, 2), (1, 0, 2, 1)]
    return [row for y, x, down, across in passes for row in pixels[y::down, x::across]]


def resize_short_side(picture, side, resample=Image.BILINEAR):
    """torchvision's Resize(side)."""
    short = min(picture.size)
    return picture.resize([int(side * n / short) for n in picture.size], resample)


def centre_crop(picture, height, width):
    """torchvision's CenterCrop."""
    top = round((picture.height - height) / 2)
    left = round((picture.width - width) / 2)
    return picture.crop((left, top, left + width, top + height))


def imagenet(picture, resize=256, crop=224):
    pixels = np.asarray(centre_crop(resize_short_side(picture, resize), crop, crop))
    return (pixels.astype(np.float32) / 255 - IMAGENET_MEAN) / IMAGENET_STD


def echo_model(shape, dtype=np.float32):
    """Its output shows what its input was fed."""
    cast = helper.make_node("Cast", ["x"], ["real"], to=TensorProto.FLOAT)
    negate = helper.make_node("Neg", ["real"], ["y"])
    return harness.make_model([cast, negate], {"x": (dtype, shape)}, ["y"])


def fed(build, data, *options):
    """What `run` feeds to a build of `echo_model`, and its standard error."""
    output = build.folder.parent / "fed.npz"
    arguments = ("run", build.folder, "--input", data, "--output", output, *options)
    result = harness.tool(*arguments)
    with np.load(output) as arrays:
        return -arrays["y"], result.stderr


def run_refusal(build, data, *options, status=1):
    output = build.folder.parent / "refused.npz"
    arguments = ("run", build.folder, "--input", data, "--output", output, *options)
    message = harness.refusal(*arguments, status=status)
    assert not output.exists()
    return message
