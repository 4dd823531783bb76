"""Every form of picture feeds the model what its clean equal does."""

import harness
import numpy as np
import pictures
import pytest
from pictures import fed, noise, run_refusal, save
from PIL import Image, ImageOps

HEIGHT, WIDTH = 18, 27
CLEAN = noise(HEIGHT, WIDTH)
PIXELS = np.asarray(CLEAN)
GREY = CLEAN.convert("L")
AS_IS = ("--scale", "1", "--resize", "none")


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    model = pictures.echo_model([1, HEIGHT, WIDTH, 3])
    scratch = tmp_path_factory.mktemp("echo")
    return harness.compile_model(model, scratch, "--format", "fp32")


def assert_feeds(echo, path, *expected):
    values, stderr = fed(echo, path, *AS_IS)
    wanted = [np.asarray(picture.convert("RGB")) for picture in expected]
    np.testing.assert_array_equal(values[:, 0], wanted)
    return stderr


def with_alpha(picture):
    picture = picture.copy()
    picture.putalpha(noise(HEIGHT, WIDTH, seed=1).convert("L"))
    return picture


PALETTE = CLEAN.quantize(200)
PNG_FORMS = {
    "rgb": (CLEAN, CLEAN, {}),
    "grey": (GREY, GREY, {}),
    "alpha": (with_alpha(CLEAN), CLEAN, {}),
    "grey-alpha": (with_alpha(GREY), GREY, {}),
    "one-bit": (GREY.convert("1"), GREY.convert("1"), {}),
    "palette": (PALETTE, PALETTE, {}),
    "palette-4-bit": (CLEAN.quantize(16), CLEAN.quantize(16), {"bits": 4}),
    "palette-transparent": (PALETTE, PALETTE, {"transparency": 3}),
    "colour-key": (CLEAN, CLEAN, {"transparency": CLEAN.getpixel((0, 0))}),
    "grey-16": (Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257), GREY, {}),
}


@pytest.mark.parametrize("form", PNG_FORMS)
def test_png(echo, tmp_path, form):
    stored, clean, options = PNG_FORMS[form]
    assert_feeds(echo, save(stored, tmp_path / "a.png", **options), clean)


def test_png_in_16_bit_colour_and_interlaced(echo, tmp_path):
    size = (WIDTH, HEIGHT)
    deep = PIXELS.astype(np.uint16) * 257
    deep_alpha = np.dstack([deep, deep[..., 0]])
    pictures.save_raw_png(tmp_path / "a.png", size, 16, 2, deep)
    pictures.save_raw_png(tmp_path / "b.png", size, 16, 6, deep_alpha)
    rows = pictures.adam7_rows(PIXELS)
    pictures.save_raw_png(tmp_path / "c.png", size, 8, 2, rows, interlaced=True)
    assert_feeds(echo, tmp_path, CLEAN, CLEAN, CLEAN)


JPEG_FORMS = {
    "baseline": ("RGB", {}),
    "full-chroma": ("RGB", {"subsampling": 0}),
    "progressive": ("RGB", {"progressive": True}),
    "restarts": ("RGB", {"restart_marker_blocks": 1}),
    "stored-as-rgb": ("RGB", {"keep_rgb": True}),
    "grey": ("L", {}),
    "cmyk": ("CMYK", {}),
}


@pytest.mark.parametrize("form", JPEG_FORMS)
def test_jpeg(echo, tmp_path, form):
    mode, options = JPEG_FORMS[form]
    stored = CLEAN.convert(mode)
    if mode == "CMYK":
        stored = Image.merge(mode, (*stored.split()[:3], GREY))
    path = save(stored, tmp_path / "a.jpg", **options)
    assert_feeds(echo, path, Image.open(path))


@pytest.mark.parametrize("extension", ["jpg", "png"])
@pytest.mark.parametrize("byte_order", "<>")
def test_exif_rotation(echo, tmp_path, extension, byte_order):
    upright = []
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif.endian = byte_order
        exif[0x0112] = orientation
        stored = noise(WIDTH, HEIGHT) if orientation >= 5 else CLEAN
        path = save(stored, tmp_path / f"{orientation}.{extension}", exif=exif)
        upright.append(ImageOps.exif_transpose(Image.open(path)))
    assert len({picture.tobytes() for picture in upright}) == 8
    assert_feeds(echo, tmp_path, *upright)


def test_names_order_nesting_and_strays(echo, tmp_path):
    names = ["10.PNG", "9.Png", "B.jpg", "a/deep/er.png", "a/no extension", "é.JPEG"]
    clean = [noise(HEIGHT, WIDTH, seed) for seed in range(len(names))]
    for name, picture in reversed(list(zip(names, clean, strict=True))):
        save(picture, tmp_path / name, format="PNG")
    for stray in (".DS_Store", "._B.jpg", "a/Thumbs.db", "a/desktop.ini"):
        (tmp_path / stray).write_bytes(b"\0\5\26\7")
    for hidden in (".ipynb_checkpoints/x.png", "__MACOSX/x.png"):
        save(CLEAN, tmp_path / hidden)
    assert "warning" not in assert_feeds(echo, tmp_path, *clean)

    (tmp_path / "notes.txt").write_text("taken in May")
    stderr = assert_feeds(echo, tmp_path, *clean)
    assert "'notes.txt' is not a picture, and is left out" in stderr


def test_padding_in_a_jpeg_is_a_warning(echo, tmp_path):
    clean = save(CLEAN, tmp_path / "clean.jpg")
    padded = tmp_path / "padded.jpg"
    padded.write_bytes(clean.read_bytes()[:-2] + bytes(40) + b"\xff\xd9")
    stderr = assert_feeds(echo, padded, Image.open(clean))
    assert stderr.count("padded.jpg: it is used, but may be damaged") == 1


def cut(data):
    return data[:-100]


def flip_a_bit(data):
    return data[:-100] + bytes([data[-100] ^ 1]) + data[-99:]


@pytest.mark.parametrize("place", ["0-first", "z/last"])
@pytest.mark.parametrize(
    ("extension", "saved_as", "damage", "cause"),
    [
        ("jpg", "JPEG", cut, "it is truncated"),
        ("jpg", "JPEG", lambda data: cut(data) + b"\xff\xd9", "premature end"),
        ("png", "PNG", cut, "it is truncated"),
        ("png", "PNG", flip_a_bit, "the PNG cannot be decoded"),
        ("png", "PNG", lambda data: b"", "the file is empty"),
        ("jpg", "JPEG", lambda data: b"<html>404</html>", "it is not JPEG or PNG"),
        ("jpg", "WEBP", bytes, "it is WebP"),
        ("dat", "GIF", bytes, "it is GIF"),
        ("BMP", "BMP", bytes, "it is not JPEG or PNG"),
    ],
)
def test_a_bad_picture_is_named(
    echo, tmp_path, place, extension, saved_as, damage, cause
):
    save(CLEAN, tmp_path / "good.png")
    bad = save(CLEAN, tmp_path / f"{place}.{extension}", format=saved_as)
    bad.write_bytes(damage(bad.read_bytes()))
    message = run_refusal(echo, tmp_path, *AS_IS)
    assert message.count(f"{place}.{extension}") == 1
    assert cause in message


def test_a_huge_header_is_refused(echo, tmp_path):
    pictures.save_raw_png(tmp_path / "a.png", (900_000, 900_000), 8, 2, PIXELS)
    assert "a.png: it has over 2^28 pixels" in run_refusal(echo, tmp_path)


def test_links(echo, tmp_path):
    folder = tmp_path / "set"
    save(CLEAN, tmp_path / "elsewhere" / "a.png")
    folder.mkdir()
    (folder / "linked").symlink_to(tmp_path / "elsewhere")
    assert_feeds(echo, folder, CLEAN)
    (folder / "gone.png").symlink_to("nowhere.png")
    assert "gone.png" in run_refusal(echo, folder)
    (folder / "gone.png").unlink()
    (folder / "loop").symlink_to(folder)
    assert "links to a folder that holds it" in run_refusal(echo, folder)


def test_a_folder_with_no_pictures(echo, tmp_path):
    (tmp_path / "notes.md").write_text("nothing yet")
    assert "holds no JPEG or PNG pictures" in run_refusal(echo, tmp_path)


def test_pictures_beside_arrays(echo, tmp_path):
    np.save(tmp_path / "mean.npy", np.zeros((HEIGHT, WIDTH, 3))[None])
    save(CLEAN, tmp_path / "a.png")
    values, stderr = fed(echo, tmp_path)
    assert not values.any()
    assert "only its arrays are read, and not its pictures" in stderr
    save(CLEAN, tmp_path / "b.png")
    assert "'mean.npy' is not a picture" in assert_feeds(echo, tmp_path, CLEAN, CLEAN)
