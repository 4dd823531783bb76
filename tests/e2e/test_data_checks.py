"""What is refused in calibration data, and warned of in evaluation data."""

import networks
import numpy as np
import pytest
from echo import Echo, save_echo_model
from harness import normal, parse_json, quantize, refusal, tool

CALIB = normal(40, 16)
FRESH = normal(200, 16, seed=1)


def save(path, array):
    if path.suffix == ".csv":
        np.savetxt(path, array, fmt="%.5f", delimiter=",")
    else:
        np.save(path, array)
    return path


def calibrate(home, samples):
    calib = save(home / "calib.npy", samples)
    spec = (samples.dtype, [1, samples.shape[1]])
    return Echo({"x": spec}, home, "--calib", calib)


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    return calibrate(tmp_path_factory.mktemp("echo"), CALIB)


def review(echo, path, samples):
    """The role that a build gives to the samples, and the warnings."""
    data = ("--calib", echo.model.with_name("calib.npy"), "--eval", save(path, samples))
    result = tool(echo.model, *data, "-o", path.with_name("reviewed"), "--json")
    return parse_json(result.stdout)["comparison"]["data"], result.stderr


def test_nan_and_infinity_are_refused_by_sample_and_place(tmp_path):
    model = save_echo_model({"x": [1, 16]}, tmp_path / "m.onnx")
    (tmp_path / "folder").mkdir()
    save(tmp_path / "folder/a.npy", CALIB[:5])
    for value, word in ((np.nan, "NaN"), (np.inf, "infinity")):
        samples = CALIB.copy()
        samples[7, 3] = value
        for data, place in (
            (save(tmp_path / "x.csv", samples), "line 8"),
            (save(tmp_path / "folder/b.npy", samples[5:]).parent, "b.npy"),
        ):
            message = refusal(model, "--calib", data, "-o", tmp_path / "out")
            assert f"sample 7 of input 'x': {place}: element 3 is {word}" in message
    samples[7, 3] = -np.inf
    quantize(model, tmp_path / "out", "--calib", save(tmp_path / "x.csv", samples))


@pytest.mark.parametrize(
    ("name", "samples"),
    [
        ("copy.npy", CALIB),
        ("half.npy", CALIB.astype(np.float16)),
        ("rounded.csv", CALIB),
        ("some.npy", CALIB[::-3]),
    ],
)
def test_the_calibration_data_is_known_by_content(echo, tmp_path, name, samples):
    role, warnings = review(echo, tmp_path / name, samples)
    assert role == "calibration"
    assert f"{name}: these are calibration samples" in warnings


def test_a_partial_overlap_is_counted(echo, tmp_path):
    role, warnings = review(echo, tmp_path / "x.npy", np.vstack([FRESH, CALIB[4:7]]))
    assert role == "evaluation"
    assert ": 3 of its 203 samples are also in the calibration data" in warnings


def test_a_large_set_is_known_by_some_of_its_samples(tmp_path):
    samples = normal(5000, 16)
    echo = calibrate(tmp_path, samples)
    assert review(echo, tmp_path / "x.npy", samples)[0] == "calibration"
    assert "at least 10 of its 30" in review(echo, tmp_path / "x.npy", samples[:30])[1]


def with_silence(rng, count):
    return rng.normal(size=(count, 16)) * (rng.random((count, 1)) < 0.5)


FRESH_DATA = {
    "one feature": lambda rng, count: rng.normal(size=(count, 1)),
    "one large feature": lambda rng, count: (
        rng.normal(size=(count, 9)) * ([1e5] + [1] * 8)
    ),
    "an offset": lambda rng, count: 1000 + rng.normal(size=(count, 16)),
    "silence": with_silence,
    "tokens": lambda rng, count: rng.integers(30000, 30100, (count, 12)),
}


@pytest.mark.parametrize("kind", FRESH_DATA)
def test_fresh_samples_draw_no_warning(tmp_path, kind):
    rng, make = np.random.default_rng(0), FRESH_DATA[kind]
    echo = calibrate(tmp_path, make(rng, 100))
    assert review(echo, tmp_path / "x.npy", make(rng, 500)) == ("evaluation", "")


@pytest.mark.parametrize("command", ["eval", "run"])
def test_another_range_is_warned_of(echo, tmp_path, command):
    plan = ("--plan", echo.folder / "plan.json")
    rebuilt = quantize(echo.model, tmp_path / "rebuilt", *plan).folder

    def warn(samples, folder=echo.folder):
        path = save(tmp_path / "x.npy", samples)
        run = ("--input", path, "--output", tmp_path / "y.npz")
        options = run if command == "run" else ("--data", path)
        return tool(command, folder, *options).stderr

    spike = FRESH.copy()
    spike[150, 2] = 1000
    assert warn(FRESH) == ""
    assert "input 'x' lies far outside" in warn(FRESH * 255)
    assert "input 'x' lies far outside" in warn(FRESH - 8, rebuilt)
    assert "to 1000, with the worst in sample 150" in warn(spike)
    assert "input 'x' fills little" in warn(FRESH / 255)


def test_eval_does_not_claim_that_samples_are_held_out(echo, tmp_path):
    result = tool("eval", echo.folder, "--data", save(tmp_path / "a.npy", CALIB))
    assert "held out only if calibration did not see" in result.stdout
    result = tool("eval", echo.folder, "--data", echo.model.with_name("calib.npy"))
    assert "if it is the same, the figures are not held out" in result.stderr


def test_a_build_and_a_sweep_warn_too(echo, tmp_path):
    calib = ("--calib", save(tmp_path / "calib.csv", CALIB))
    same, wide = save(tmp_path / "a.npy", CALIB), save(tmp_path / "b.npy", FRESH * 99)
    build = quantize(echo.model, tmp_path / "out", *calib, "--eval", same)
    assert "these are calibration samples" in build.stderr
    assert build.report["comparison"]["data"] == "calibration"
    sweep = tool("sweep", echo.model, "--formats", 8, *calib, "--eval", wide)
    assert "far outside the calibrated range" in sweep.stderr


def test_the_bundled_sets_draw_no_warning(fashion):
    build = fashion()
    assert str(networks.FASHION_TEST) not in build.stderr
    assert build.report["comparison"]["data"] == "evaluation"
