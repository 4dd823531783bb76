"""The steps from a picture to an input, against Pillow, and their record in the plan."""

import functools
import json

import harness
import numpy as np
import pictures
import pytest
from pictures import centre_crop, fed, noise, resize_short_side, run_refusal, save
from PIL import Image

SIZES = [(375, 500), (500, 333), (227, 227), (256, 257), (40, 31), (1201, 900)]


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    @functools.cache
    def build(*shape, dtype=np.float32):
        model = pictures.echo_model(shape, dtype)
        scratch = tmp_path_factory.mktemp("echo")
        return harness.compile_model(model, scratch, "--format", "fp32")

    return build


@pytest.fixture(scope="module")
def album(tmp_path_factory):
    """A folder with pictures of many sizes, and those pictures."""
    folder = tmp_path_factory.mktemp("album")
    originals = [noise(*size, seed) for seed, size in enumerate(SIZES)]
    for index, picture in enumerate(originals):
        save(picture, folder / f"{index}.png", compress_level=0)
    return folder, originals


@pytest.fixture
def one(tmp_path):
    """A folder with one picture of 6x8, and its pixels."""
    picture = noise(6, 8)
    return save(picture, tmp_path / "one" / "a.png").parent, np.asarray(picture)


def assert_near(values, expected):
    np.testing.assert_allclose(values, expected, rtol=1e-6, atol=1e-6)


def channels_first(pixels):
    return np.moveaxis(pixels, -1, -3)


@pytest.mark.parametrize(("resize", "crop"), [(256, 224), (342, 299)])
def test_imagenet_preset(echo, album, resize, crop):
    folder, originals = album
    values, stderr = fed(echo(1, 3, crop, crop), folder, "--preprocess", "imagenet")
    expected = [pictures.imagenet(picture, resize, crop) for picture in originals]
    assert_near(values[:, 0], channels_first(np.array(expected)))
    assert f"short side to {resize}; centre crop to {crop}x{crop}; RGB" in stderr
    assert "warning" not in stderr


@pytest.mark.parametrize("kind", ["bilinear", "bicubic", "nearest"])
def test_resizing_gives_pillows_bytes(echo, album, kind):
    folder, originals = album
    resample = Image.Resampling[kind.upper()]
    framings = {
        (): lambda p: p.resize((50, 35), resample),
        ("--resize", "61"): lambda p: resize_short_side(p, 61, resample),
        ("--resize", "38x301"): lambda p: p.resize((301, 38), resample),
    }
    for options, resize in framings.items():
        options += ("--interpolation", kind, "--scale", "1")
        values, _ = fed(echo(1, 35, 50, 3), folder, *options)
        expected = [np.asarray(centre_crop(resize(p), 35, 50)) for p in originals]
        np.testing.assert_array_equal(values[:, 0], expected)


def test_a_crop_alone_does_not_resize(echo, album):
    folder, originals = album
    values, _ = fed(echo(1, 30, 30, 3), folder, "--crop", "30", "--scale", "1")
    expected = [np.asarray(centre_crop(picture, 30, 30)) for picture in originals]
    np.testing.assert_array_equal(values[:, 0], expected)
    message = run_refusal(echo(1, 35, 50, 3), folder, "--crop", "35x50")
    assert "4.png" in message
    assert "are 40x31, but the crop is 35x50; give --resize" in message


@pytest.mark.parametrize(
    ("options", "formula"),
    [
        ("--scale 1/127.5 --mean 1", lambda x: x / 127.5 - 1),
        ("--mean 0.5 --std 0.25", lambda x: (x / 255 - 0.5) / 0.25),
        ("--std 255", lambda x: x / 255),
        ("--mean 127.5 --std 128", lambda x: (x - 127.5) / 128),
        (
            "--channel-order BGR --mean 104,117,123",
            lambda x: x[..., ::-1] - np.array([104, 117, 123]),
        ),
        (
            "--preprocess imagenet --resize none --channel-order bgr --std 2",
            lambda x: (x / 255 - pictures.IMAGENET_MEAN)[..., ::-1] / 2,
        ),
    ],
)
def test_values(echo, one, options, formula):
    folder, pixels = one
    values, stderr = fed(echo(1, 6, 8, 3), folder, *options.split())
    assert_near(values[0, 0], formula(pixels))
    assert "warning" not in stderr


def test_a_guess_is_stated(echo, one):
    folder, pixels = one
    values, stderr = fed(echo(1, 6, 8, 3), folder)
    assert_near(values[0, 0], pixels / 255)
    assert "bilinear resize to 6x8; RGB; pixel * 1/255; NHWC" in stderr
    assert "warning: no preprocessing was named" in stderr
    _, stderr = fed(echo(1, 6, 8, 3), folder, "--resize", "6")
    assert "warning: no --scale, --mean or --std was named" in stderr


def grey(pixels):
    return np.asarray(Image.fromarray(pixels).convert("L"))


@pytest.mark.parametrize(
    ("shape", "options", "arrange"),
    [
        ((1, 3, 6, 8), (), channels_first),
        ((3, 6, 8), (), channels_first),
        ((6, 8, 3), (), np.asarray),
        ((1, 1, 6, 8), (), grey),
        ((1, 6, 8, 1), (), grey),
        ((1, 6, 8), (), grey),
        ((6, 8), (), grey),
        ((1, 48), (), grey),
        ((1, 144), ("--layout", "nchw"), channels_first),
    ],
)
def test_layout_comes_from_the_model(echo, one, shape, options, arrange):
    folder, pixels = one
    values, _ = fed(echo(*shape), folder, "--scale", "1", *options)
    np.testing.assert_array_equal(values[0], arrange(pixels).reshape(shape))


def test_an_ambiguous_layout_must_be_named(echo, tmp_path):
    picture = noise(3, 3)
    path = save(picture, tmp_path / "a.png")
    build = echo(1, 3, 3, 3)
    assert "give --layout nchw or --layout nhwc" in run_refusal(build, path)
    for layout, arrange in (("nchw", channels_first), ("nhwc", np.asarray)):
        values, _ = fed(build, path, "--scale", "1", "--layout", layout)
        np.testing.assert_array_equal(values[0, 0], arrange(np.asarray(picture)))


def test_integer_inputs_take_bytes(echo, one):
    folder, pixels = one
    values, _ = fed(echo(1, 6, 8, 3, dtype=np.uint8), folder)
    np.testing.assert_array_equal(values[0, 0], pixels)
    signed = echo(1, 6, 8, 3, dtype=np.int8)
    values, _ = fed(signed, folder, "--mean", "128")
    np.testing.assert_array_equal(values[0, 0], pixels - 128.0)
    assert "it is int8, which cannot hold" in run_refusal(signed, folder)


def test_a_fixed_batch_takes_whole_groups(echo, one):
    folder, pixels = one
    build = echo(2, 6, 8, 3)
    assert "2 at a time, but the number of pictures is 1" in run_refusal(build, folder)
    second = noise(6, 8, seed=1)
    save(second, folder / "b.png")
    values, _ = fed(build, folder, "--scale", "1")
    np.testing.assert_array_equal(values, [[pixels, np.asarray(second)]])


@pytest.mark.parametrize(
    ("shape", "options", "status", "cause"),
    [
        ((1, 3, 6, 8), "--crop 5", 1, "takes pictures of 6x8, but --crop is 5x5"),
        ((1, 3, 6, 8), "--layout nhwc", 1, "its channels are first"),
        ((1, 3, 6, 8), "--mean 124 --std 0.2", 1, "give --scale"),
        ((1, 1, 6, 8), "--preprocess imagenet", 1, "it is grey"),
        ((1, 1, 6, 8), "--channel-order bgr", 1, "it is grey"),
        ((1, 5, 6, 8), "", 1, "no axis of 1 or 3 channels"),
        ((1, 50), "", 1, "a picture of 6x8 does not have 50 values"),
        ((1, 144), "", 1, "give --layout"),
        ((1, 3, 6, 8), "--std 1,0,1", 2, "--std: it cannot be 0"),
        ((1, 3, 6, 8), "--mean 1,2", 2, "one number or three"),
        ((1, 3, 6, 8), "--resize 6x", 2, "but found '6x'"),
        ((1, 3, 6, 8), "--scale 1/0", 2, "a number or a fraction"),
        ((1, 3, 6, 8), "--preprocess coco", 2, "expected imagenet"),
    ],
)
def test_what_does_not_fit(echo, one, shape, options, status, cause):
    assert cause in run_refusal(echo(*shape), one[0], *options.split(), status=status)


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ("", [6, 8]),
        ("--resize 4x5", [4, 5]),
        ("--resize 9 --crop 7", [7, 7]),
        ("--preprocess imagenet", [224, 224]),
        ("--dim h=12 --dim w=10", [12, 10]),
    ],
)
def test_open_sizes(one, tmp_path, options, size):
    model = pictures.echo_model(["n", 3, "h", "w"])
    options = ("--format", "fp32", "--calib", one[0], *options.split())
    build = harness.compile_model(model, tmp_path, *options)
    assert list(fed(build, one[0])[0].shape) == [1, 1, 3, *size]


def test_an_open_size_does_not_resize_in_silence(album, tmp_path):
    model = harness.save_model(pictures.echo_model([1, 3, "h", "w"]), tmp_path / "m")
    message = harness.refusal(model, "--calib", album[0], "-o", tmp_path / "out")
    assert "1.png" in message
    assert "500x333, but the model's input is 375x500; give --resize" in message


def test_options_need_pictures(echo, small, tmp_path):
    model, calib = small
    out = ("-o", tmp_path / "out")
    cause = "--mean is for JPEG and PNG pictures, and none are given"
    assert cause in harness.refusal(model, "--mean", "1", *out)
    assert cause in harness.refusal(model, "--calib", calib, "--mean", "1", *out)
    build = echo(1, 48)
    array = harness.save_samples({"x": harness.normal(2, 48)}, tmp_path / "x.npz")
    assert cause in run_refusal(build, array, "--mean", "1")
    assert cause in harness.refusal("bench", build.folder, "--mean", "1")


def test_the_plan_records_the_preprocessing(album, tmp_path):
    folder, originals = album
    model = harness.save_model(pictures.echo_model([1, 3, 28, 28]), tmp_path / "m.onnx")
    options = ("--format", "fp32", "--calib", folder, "--preprocess", "imagenet")
    first = harness.quantize(model, tmp_path / "first", *options)
    assert first.plan["model"]["preprocessing"] == {
        "resize": "32",
        "interpolation": "bilinear",
        "crop": "28x28",
        "channel-order": "rgb",
        "scale": "1/255",
        "mean": "0.485,0.456,0.406",
        "std": "0.229,0.224,0.225",
        "layout": "nchw",
    }
    plan = first.folder / "plan.json"
    second = harness.quantize(model, tmp_path / "second", "--plan", plan)
    assert second.plan == first.plan
    expected = channels_first(
        np.array([pictures.imagenet(p, 32, 28) for p in originals])
    )
    for build in (first, second):
        values, stderr = fed(build, folder)
        assert_near(values[:, 0], expected)
        assert "warning" not in stderr
        header = (build.folder / "m.h").read_text()
        assert "(pixel * 1/255 - [0.485,0.456,0.406]) / [0.229,0.224,0.225]" in header
    for command in (("eval", "--data"), ("bench", "--input")):
        stderr = harness.tool(command[0], second.folder, command[1], folder).stderr
        assert "short side to 32; centre crop to 28x28" in stderr

    values, stderr = fed(first, folder, "--resize", "40")
    resized = np.array([pictures.imagenet(p, 40, 28) for p in originals])
    assert_near(values[:, 0], channels_first(resized))
    assert "warning: that differs from the plan, which has --resize 32\n" in stderr

    edited = first.plan
    edited["model"]["preprocessing"]["scale"] = "*/ 2"
    (tmp_path / "edited.json").write_text(json.dumps(edited))
    arguments = ("--plan", tmp_path / "edited.json", "-o", tmp_path / "third")
    message = harness.refusal(model, *arguments)
    assert 'edited.json: model.preprocessing: "scale": expected a number' in message
