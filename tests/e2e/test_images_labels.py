"""Labels of pictures, and whole commands on folders of them."""

import harness
import networks
import numpy as np
import pytest
from onnx import helper
from pictures import save
from PIL import Image

CLASSES = 12
NAMES = [f"kind-{letter}" for letter in "abcdefghijkl"]


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """A model whose class is the place of the brightest pixel."""
    nodes = [helper.make_node("Flatten", ["x"], ["scores"])]
    model = harness.make_model(nodes, {"x": [1, 1, 2, 6]}, ["scores"])
    return harness.compile_model(model, tmp_path_factory.mktemp("brightest"))


def draw(label, path):
    pixels = np.eye(CLASSES, dtype=np.uint8)[label].reshape(2, 6) * 200
    return save(Image.fromarray(pixels), path)


def fill(root, folders):
    for name, label in folders.items():
        draw(label, root / name / "a.png")
    return root


def evaluate(build, data, *options):
    """FP32's top-1, or None with no labels, and the standard error."""
    arguments = ("--data", data, "--scale", "1", "--json", *options)
    result = harness.tool("eval", build.folder, *arguments)
    return top_one(harness.parse_json(result.stdout)), result.stderr


def top_one(report):
    return report["comparison"]["top1"]["fp32_percent"]


def test_all_classes_by_name_order(build, tmp_path):
    fill(tmp_path, {name: label for label, name in enumerate(NAMES)})
    # An empty folder keeps its place, and one picture in twelve is misfiled.
    (tmp_path / NAMES[1] / "a.png").unlink()
    draw(0, tmp_path / NAMES[5] / "nested" / "b.png")
    accuracy, stderr = evaluate(build, tmp_path)
    assert accuracy == pytest.approx(100 * 11 / 12, abs=0.01)
    assert "in name order: 'kind-a' is 0, 'kind-b' is 1" in stderr


def test_numbers_name_their_classes(build, tmp_path):
    accuracy, stderr = evaluate(build, fill(tmp_path, {"2": 2, "007": 7, "11": 11}))
    assert accuracy == 100
    assert "warning" not in stderr


def test_numbers_that_sort_otherwise_get_a_warning(build, tmp_path):
    fill(tmp_path, {str(label): label for label in range(CLASSES)})
    accuracy, stderr = evaluate(build, tmp_path)
    assert accuracy == 100
    assert "where 10 comes before 2" in stderr


@pytest.mark.parametrize(
    ("folders", "reason"),
    [
        ({"cat": 4, "dog": 9}, "has 12 classes, but the number of folders is 2"),
        ({str(n + 1): n for n in range(CLASSES)}, "one is named '12'"),
        ({"3": 3, ".": 5}, "'a.png' is in none of them"),
    ],
)
def test_unclear_folders_give_no_top_one(build, tmp_path, folders, reason):
    accuracy, stderr = evaluate(build, fill(tmp_path, folders))
    assert accuracy is None
    assert "the folders are not used as labels" in stderr
    assert reason in stderr


def test_a_list_of_classes_places_a_subset(build, tmp_path):
    classes = tmp_path / "classes.txt"
    classes.write_text("".join(f"{name} and words\n" for name in reversed(NAMES)))
    data = fill(tmp_path / "data", {"kind-a": 11, "kind-j": 2})
    assert evaluate(build, data, "--classes", classes)[0] == 100
    fill(data, {"zebra": 0})
    arguments = ("--data", data, "--classes", classes)
    assert "'zebra'" in harness.refusal("eval", build.folder, *arguments)


def test_a_file_of_labels_overrules_folders(build, tmp_path):
    data = fill(tmp_path / "data", {"0": 3, "1": 8})
    assert evaluate(build, data)[0] == 0
    (data / "labels.csv").write_text("file,label\n1/a.png,8\n0/a.png,3\n")
    accuracy, stderr = evaluate(build, data)
    assert accuracy == 100
    assert "warning" not in stderr
    separate = tmp_path / "truth.csv"
    separate.write_text("file,label\n0/a.png,3\n1/a.png,9\n")
    assert evaluate(build, data, "--labels", separate)[0] == 50


def test_folders_equal_arrays(tmp_path):
    """The bundled model gets the same plan and figures from pictures as from arrays."""
    with np.load(networks.FASHION_TEST) as arrays:
        order = np.argsort(arrays["labels"][:60], kind="stable")
        images, labels = arrays["image"][order], arrays["labels"][order]
    pixels = (images * 255).round().astype(np.uint8)
    folder = tmp_path / "pictures"
    for index, label in enumerate(labels):
        save(Image.fromarray(pixels[index, 0]), folder / f"{label}" / f"{index:02}.png")
    samples = {"image": (pixels / 255).astype(np.float32), "labels": labels}
    array = harness.save_samples(samples, tmp_path / "clean.npz")

    def quantize(data, *options):
        options += ("--calib", data, "--eval", data, "--compare", "none")
        return harness.quantize(
            networks.FASHION, tmp_path / f"{data.stem}.out", *options
        )

    clean, pictured = quantize(array), quantize(folder, "--scale", "1/255")
    assert pictured.plan["tensors"] == clean.plan["tensors"]
    assert pictured.report["comparison"]["top1"] == clean.report["comparison"]["top1"]
    assert top_one(pictured.report) > 75

    options = ("--formats", "8", "--calib", folder, "--eval", folder, "--json")
    swept = harness.tool("sweep", networks.FASHION, *options, "--compare", "none")
    assert f'"fp32_percent": {top_one(clean.report)}' in swept.stdout
