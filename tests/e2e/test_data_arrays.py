"""Arrays in files and in folders, each against the samples that were saved."""

import subprocess
import sys

import numpy as np
import onnx
import pytest
from echo import Echo, save_echo_model
from harness import BIN, make_model, normal, quantize, refusal, save_model, tool
from onnx import helper, numpy_helper

X = np.random.default_rng(0).integers(0, 100, (12, 3, 4, 5)).astype(np.float32)
PAIR = {"ids": np.arange(36).reshape(12, 3) + 2**60, "ids_mask": normal(12, 3)}


@pytest.fixture(scope="module")
def one(tmp_path_factory):
    return Echo({"x": [1, 3, 4, 5]}, tmp_path_factory.mktemp("one"))


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    inputs = {"ids": (np.int64, [1, 3]), "ids_mask": [1, 3]}
    return Echo(inputs, tmp_path_factory.mktemp("two"))


def save(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        np.save(file, array)
    return path


def save_set(folder, *tensors):
    folder.mkdir(parents=True)
    for index, tensor in enumerate(tensors):
        onnx.save_tensor(tensor, folder / f"input_{index}.pb")
    onnx.save_tensor(numpy_helper.from_array(normal(2)), folder / "output_0.pb")
    return folder


@pytest.mark.parametrize("code", "bBhHiIqQefdg")
def test_every_type_byte_order_and_memory_order(one, tmp_path, code):
    for byte_order, memory_order in ("<C", ">C", "<F", ">F"):
        array = X.astype(byte_order + code, order=memory_order)
        np.savez_compressed(tmp_path / "x.npz", array)
        one.check(tmp_path / "x.npz", {"x": X})
        one.check(save(tmp_path / "x.npy", array), {"x": X})


def test_one_sample_needs_no_batch_axis(one, tmp_path):
    one.check(save(tmp_path / "x.npy", X[0]), {"x": X[0]})


def test_a_folder_may_mix_samples_batches_and_types(one, tmp_path):
    save(tmp_path / "e.npy", X[8:, None])
    save(tmp_path / "d.NPY", np.asfortranarray(X[5:8]))
    save(tmp_path / "c.npy", X[2:5].astype(">f8"))
    save(tmp_path / "b.npy", X[1:2].astype(np.uint8))
    save(tmp_path / "a.npy", X[0])
    for stray in ("._a.npy", ".DS_Store", "notes.txt", "Thumbs.db"):
        (tmp_path / stray).write_bytes(b"\0\5\26\7")
    for other in (".cache/a.npy", "outputs/a.npy", "labels.npy"):
        save(tmp_path / other, X)
    one.check(tmp_path, {"x": X})


def test_unpadded_numbers_are_in_name_order_with_a_warning(one, tmp_path):
    for index, sample in enumerate(X):
        save(tmp_path / f"s{index}.npy", sample)
    expected = {"x": X[sorted(range(12), key=str)]}
    one.check(tmp_path, expected, warning="s11.npy comes before s2.npy")


@pytest.mark.parametrize(
    "pattern", ["{name}/{i:02}", "{i:02}/{name}", "{name}_{i:02}", "s{i:02}.{name}"]
)
def test_file_names_tell_the_inputs_apart(two, tmp_path, pattern):
    for name, array in PAIR.items():
        for i, sample in enumerate(array):
            save(tmp_path / (pattern.format(name=name, i=i) + ".npy"), sample)
    two.check(tmp_path, PAIR)
    (tmp_path / (pattern.format(name="ids_mask", i=7) + ".npy")).unlink()
    message = two.refuse(tmp_path)
    assert "07" in message
    assert "no array for input 'ids_mask'" in message


def test_a_folder_with_one_file_for_each_input(two, tmp_path):
    for name, array in PAIR.items():
        save(tmp_path / f"{name}.npy", array)
    two.check(tmp_path, PAIR)


def test_a_folder_of_npz_shards(two, tmp_path):
    for name, part in {"a": slice(5), "b": 5, "c": slice(6, None)}.items():
        np.savez(tmp_path / name, **{k: v[part] for k, v in PAIR.items()})
    two.check(tmp_path, PAIR)


def test_a_bad_file_in_a_folder_is_named(one, two, tmp_path):
    assert "holds no" in one.refuse(tmp_path)
    save(tmp_path / "a.npy", X)
    assert "unclear which input a.npy feeds" in two.refuse(tmp_path)
    path = save(tmp_path / "b.npy", X[0, :2])
    assert "b.npy: array 'x' has shape (2, 4, 5)" in one.refuse(tmp_path)
    path.write_bytes(save(path, X).read_bytes()[:-1])
    assert "b.npy: it is truncated" in one.refuse(tmp_path)


def test_a_folder_fixes_the_sizes_that_its_files_share(tmp_path):
    save(tmp_path / "data/a.npy", X[0])
    save(tmp_path / "data/b.npy", X[1:])
    echo = Echo({"x": ["n", 3, "h", "w"]}, tmp_path, "--calib", tmp_path / "data")
    echo.check(tmp_path / "data", {"x": X})
    save(tmp_path / "data/c.npy", X[..., :2])
    build = quantize(echo.model, tmp_path / "o", "--calib", tmp_path / "data")
    assert build.plan["model"]["varying_dims"] == {"w": [1, X.shape[-1]]}


@pytest.mark.parametrize("naming", ["right", "swapped files", "none", "foreign"])
def test_onnx_test_data_sets(two, tmp_path, naming):
    for i in range(12):
        tensors = [
            numpy_helper.from_array(
                array[i : i + 1],
                {"none": None, "foreign": f"{name}:0"}.get(naming, name),
            )
            for name, array in PAIR.items()
        ]
        if naming == "swapped files":
            tensors.reverse()
        save_set(tmp_path / f"test_data_set_{i}", *tensors)
    (tmp_path / "model.onnx").touch()
    two.check(tmp_path, PAIR)
    two.check(tmp_path / "test_data_set_10", {k: v[10] for k, v in PAIR.items()})


def test_a_tensor_with_typed_fields(one, tmp_path):
    for kind in (onnx.TensorProto.FLOAT, onnx.TensorProto.UINT8):
        values = X.astype(helper.tensor_dtype_to_np_dtype(kind)).ravel()
        tensor = helper.make_tensor("x", kind, X.shape, values)
        onnx.save_tensor(tensor, tmp_path / "x.pb")
        one.check(tmp_path / "x.pb", {"x": X})


def test_a_set_is_one_call_whatever_its_first_axis(tmp_path):
    data = save_set(tmp_path / "test_data_set_0", numpy_helper.from_array(X[0, 0]))
    echo = Echo({"x": ["steps", 5]}, tmp_path, "--calib", data)
    assert echo.read(data)["x"].shape == (1, 4, 5)


def test_unclear_or_damaged_sets_are_refused(two, tmp_path):
    ids, mask = (array[:1] for array in PAIR.values())
    tensor = numpy_helper.from_array
    assert "cannot go by position" in two.refuse(save_set(tmp_path / "a", tensor(ids)))
    crossed = save_set(tmp_path / "b", tensor(mask, "ids_mask"), tensor(ids))
    assert "'ids_mask' is in the position of 'ids'" in two.refuse(crossed)
    path = save_set(tmp_path / "c/test_data_set_3", tensor(ids), tensor(mask))
    (path / "input_1.pb").write_bytes((path / "input_1.pb").read_bytes()[:-2])
    assert "test_data_set_3: input_1.pb: it is not an" in two.refuse(tmp_path / "c")


def test_the_other_layout_is_pointed_out_in_every_form(one, tmp_path):
    last = np.moveaxis(X, 1, -1)
    for data in (
        save(tmp_path / "x.npy", last),
        save(tmp_path / "folder/a.npy", last[0]).parent,
        save_set(tmp_path / "test_data_set_0", numpy_helper.from_array(last[:1])),
    ):
        assert "numpy.moveaxis(array, -1, -3)" in one.refuse(data)


@pytest.mark.parametrize(
    ("model_shape", "data_shape", "advice"),
    [
        (["n", 8, 8, 3], (2, 3, 8, 8), "looks channels-first (NCHW)"),
        (["n", 3, "h", "w"], (2, 8, 8, 3), "looks channels-last (NHWC)"),
        ([1, 3, 50], (7, 50, 3), "(array, -1, -2)"),
        ([1, 2, 5, 6, 7], (3, 5, 6, 7, 2), "looks channels-last (NDHWC)"),
    ],
)
def test_layout_advice(tmp_path, model_shape, data_shape, advice):
    model = save_echo_model({"x": model_shape}, tmp_path / "m.onnx")
    data = save(tmp_path / "x.npy", normal(*data_shape))
    assert advice in refusal(model, "--calib", data, "-o", tmp_path / "out")


def test_the_layout_is_suspected_where_channels_are_open(tmp_path):
    conv = helper.make_node("Conv", ["x", "w"], ["y"])
    model = make_model([conv], {"x": list("nchw")}, ["y"], {"w": normal(2, 3, 1, 1)})
    path = save_model(model, tmp_path / "m.onnx")
    data = save(tmp_path / "x.npy", normal(2, 8, 8, 3))
    message = refusal(path, "--calib", data, "-o", tmp_path / "out")
    assert "(1, 8, 8, 3), which looks channels-last (NHWC)" in message


def test_bench_and_sweep_read_folders(one, tmp_path):
    data = save(tmp_path / "data/a.npy", X).parent
    assert tool("bench", one.folder, "--input", data).stderr == ""
    swept = tool("sweep", one.model, "--calib", data, "--formats", "8")
    assert "12 samples" in swept.stdout


def measure_peak_bytes(*arguments):
    """A new interpreter starts the tool, since a child inherits its parent's peak."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", script, BIN / "posit-quantize", *arguments]
    return 1024 * int(subprocess.check_output(command).split()[-1])


@pytest.mark.parametrize("form", ["npz", "folder", "sets", "csv"])
def test_memory_does_not_grow_with_the_data(tmp_path, form):
    width, many = 1 << 12, 1 << 11
    node = helper.make_node("ReduceMax", ["x"], ["y"])
    model = make_model([node], {"x": (np.float64, [1, width])}, ["y"])
    build = quantize(save_model(model, tmp_path / "m.onnx"), tmp_path / "out")

    def run(count):
        path = tmp_path / str(count)
        ones = np.ones((count, width))
        if form == "npz":
            np.savez_compressed(path := path.with_suffix(".npz"), ones)
        elif form == "csv":
            path.write_text((",".join("1" * width) + "\n") * count)
        for i, batch in enumerate(np.split(ones, count // 64)):
            if form == "folder":
                save(path / f"{i:02}.npy", batch)
            elif form == "sets":
                save_set(path / f"test_data_set_{i}", numpy_helper.from_array(batch))
        output = tmp_path / "y.npz"
        return measure_peak_bytes(
            "run", build.folder, "--input", path, "--output", output
        )

    assert run(many) - run(many // 8) < many * width * 8 / 4
