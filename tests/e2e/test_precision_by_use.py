"""What a tensor is used for sets its least width, with or without data."""

import numpy as np
import pytest
from harness import normal, run_reference
from judging import ARITHMETICS, Graph, build, list_formats, measure
from onnx import TensorProto


def level_and_residual():
    """A window far from zero, whose mean is taken off and put back."""
    net = Graph()
    level = net.op("ReduceMean", "x", axes=[1])
    forecast = net.perceptron(net.op("Sub", "x", level), 24, 32, 4)
    net.op("Add", forecast, level, output="y")

    def draw(seed):
        return {"x": 50_000 + normal(60, 1, 24, seed=seed)}

    return net.finish(x=(1, 24)), draw(0), draw(1)


def far_angles():
    net = Graph()
    steps = net.op("Cast", "t", to=TensorProto.FLOAT)
    angles = net.op("MatMul", steps, net.real(np.geomspace(1e-3, 1, 12)[None]))
    waves = net.op("Concat", net.op("Sin", angles), net.op("Cos", angles), axis=1)
    net.perceptron(waves, 24, 32, 3, output="y")
    near = np.arange(60).reshape(60, 1, 1)
    return net.finish(t=(np.int64, (1, 1))), {"t": near}, {"t": 9001 + 37 * near}


def added_grid():
    net = Graph()
    offsets = net.op("Reshape", net.perceptron("x", 8, 16, 1200), net.whole(1, 600, 2))
    grid = np.stack(np.meshgrid(np.arange(30), np.arange(20)), -1).reshape(1, 600, 2)
    centres = net.op("Add", offsets, net.real(32 * grid))
    net.op("Concat", centres, net.op("Sub", centres, offsets), axis=1, output="both")
    net.op("Mul", centres, net.real(0.5), output="y")
    model = net.finish(("y", "both"), x=(1, 8))
    return model, {"x": normal(40, 1, 8)}, {"x": normal(40, 1, 8, seed=1)}


def log_spectrum():
    net = Graph()
    phases = np.outer(np.arange(64), np.arange(1, 17)) * np.pi / 32
    window = np.hanning(64)[:, None]
    parts = [
        net.op("MatMul", "x", net.real(window * f(phases))) for f in (np.cos, np.sin)
    ]
    power = net.op("Add", *(net.op("Mul", part, part) for part in parts))
    bands = net.op("MatMul", power, net.real(np.kron(np.eye(8), np.ones((2, 1)))))
    net.perceptron(
        net.op("Log", net.op("Add", bands, net.real(1e-10))), 8, 32, 3, output="y"
    )

    def draw(seed, level):
        pitch = np.random.default_rng(seed).uniform(0.1, 1.5, (60, 1, 1))
        tone = np.sin(pitch * np.arange(64)) + normal(60, 1, 64, scale=1e-3, seed=seed)
        return {"x": (level * tone).astype(np.float32)}

    return net.finish(x=(1, 64)), draw(0, 1), draw(1, 0.05)


def small_divisor():
    net = Graph()
    depth = net.op("Reshape", net.op("MaxPool", "x", kernel_shape=[2]), net.whole(1, 4))
    net.op("Div", net.real(np.ones((8, 4))), depth, output="y")

    def draw(seed, level):
        return {"x": level * np.exp(normal(60, 1, 4, 2, seed=seed))}

    return net.finish(x=(1, 4, 2)), draw(0, 1), draw(1, 1e-9)


def uneven_rows():
    units = np.geomspace(1e-4, 1e5, 10).astype(np.float32)
    net = Graph()
    first = net.op("MatMul", "x", net.real(normal(10, 48, scale=0.4) / units[:, None]))
    net.perceptron(net.op("Relu", first), 48, 3, output="y")
    draws = [{"x": units * normal(100, 1, 10, seed=seed)} for seed in (1, 2)]
    return net.finish(x=(1, 10)), *draws


def cancelling_kernel():
    centres = np.random.default_rng(0).uniform(-1, 1, (280, 4))
    gram = np.exp(-0.3 * ((centres[:, None] - centres) ** 2).sum(-1))
    targets = np.sin(2 * centres[:, :2]) + normal(280, 2, scale=0.02)
    net = Graph()
    gaps = net.op("Sub", "x", net.real(centres))
    squares = net.op("ReduceSumSquare", gaps, axes=[1])
    kernel = net.op("Transpose", net.op("Exp", net.op("Mul", squares, net.real(-0.3))))
    coefficients = np.linalg.solve(gram + 1e-4 * np.eye(280), targets)
    net.op("MatMul", kernel, net.real(coefficients), output="y")
    draws = [{"x": normal(60, 1, 4, scale=0.4, seed=seed)} for seed in (1, 2)]
    return net.finish(x=(1, 4)), *draws


def smoothed_level():
    """A filter and a scaler that was folded into the first layer, both on a large mean."""
    net = Graph()
    smooth = net.op("Conv", "x", net.real(np.full((1, 1, 3), 1 / 3)))
    weights = normal(30, 24, scale=0.1)
    first = net.op("MatMul", net.op("Flatten", smooth), net.real(weights))
    centred = net.op("Add", first, net.real(-30_000 * weights.sum(0, dtype=np.float64)))
    net.perceptron(net.op("Tanh", centred), 24, 3, output="y")
    draws = [
        {"x": 30_000 + normal(60, 1, 1, 32, scale=3, seed=seed)} for seed in (1, 2)
    ]
    return net.finish(x=(1, 1, 32)), *draws


def raw_beside_learned():
    units = np.geomspace(1e-3, 1e4, 10).astype(np.float32)
    net = Graph()
    hidden = net.op("Relu", net.dense("z", 8, 16))
    weights = normal(26, 24, scale=0.3) / np.append(units, np.ones(16))[:, None]
    joined = net.op("Concat", "x", hidden, axis=1)
    net.op(
        "MatMul",
        net.op("Relu", net.op("MatMul", joined, net.real(weights))),
        net.random(24, 3, scale=0.3),
        output="y",
    )
    draws = [
        {
            "x": units * normal(100, 1, 10, seed=seed),
            "z": normal(100, 1, 8, seed=seed + 2),
        }
        for seed in (1, 2)
    ]
    return net.finish(x=(1, 10), z=(1, 8)), *draws


def learned_angle():
    net = Graph()
    net.op(
        "Sin",
        net.op("Mul", net.perceptron("x", 8, 32, 32, 3), net.real(30)),
        output="y",
    )
    return (
        net.finish(x=(1, 8)),
        {"x": normal(60, 1, 8)},
        {"x": normal(60, 1, 8, seed=1)},
    )


@pytest.mark.parametrize("arithmetic", ARITHMETICS, ids=lambda words: words[1])
@pytest.mark.parametrize("calibrated", [True, False])
@pytest.mark.parametrize(
    "make",
    [
        level_and_residual,
        far_angles,
        added_grid,
        log_spectrum,
        small_divisor,
        uneven_rows,
        cancelling_kernel,
        smoothed_level,
        raw_beside_learned,
        learned_angle,
    ],
)
def test_the_defaults_hold(make, calibrated, arithmetic, tmp_path):
    model, calibration, unseen = make()
    built = build(
        model, tmp_path, *arithmetic, calibration=calibration if calibrated else None
    )
    assert measure(built, model, unseen) >= 25
    assert "accuracy fell" not in built.stderr


@pytest.mark.parametrize("make", [level_and_residual, far_angles, added_grid])
def test_a_named_width_yields_and_the_summary_says_where(make, tmp_path):
    model, calibration, unseen = make()
    built = build(model, tmp_path, "--format", "8", calibration=calibration)
    assert measure(built, model, unseen) >= 25
    assert any(format.startswith("posit<8") for format in list_formats(built, "weight"))
    kept = built.report["kept_wide"]
    assert kept
    for entry in kept:
        assert entry["reason"] in built.stdout[built.stdout.index("kept wide") :]


def test_sixteen_bits_yield_for_a_fourier_basis_before_a_logarithm(tmp_path):
    model, calibration, unseen = log_spectrum()
    built = build(model, tmp_path, "--format", "16", calibration=calibration)
    assert list_formats(built, "weight")[:2] == ["fp32", "fp32"]
    assert measure(built, model, unseen) >= 55


def test_an_override_by_name_outranks_a_use(tmp_path):
    model, calibration, _ = level_and_residual()
    name = "reducemean0_out"
    built = build(model, tmp_path, "--override", f"{name}=8", calibration=calibration)
    (entry,) = (entry for entry in built.plan["tensors"] if entry["name"] == name)
    assert entry["format"].startswith("posit<8")
    assert "warning: accuracy fell" in built.stderr


def test_uneven_rows_get_shifts_and_stay_narrow(tmp_path):
    built = build(uneven_rows()[0], tmp_path)
    first = built.plan["tensors"][0]
    assert first["format"].startswith("posit<8")
    assert first["shifts"][0] - first["shifts"][-1] in (29, 30, 31)


@pytest.mark.parametrize("arithmetic", ARITHMETICS, ids=lambda words: words[1])
@pytest.mark.parametrize("options", [(), ("--format", "8")])
def test_whole_numbers_stay_exact(options, arithmetic, tmp_path):
    net = Graph()
    table = np.stack([np.arange(700) * 13 + 100_000, normal(700)], 1)
    rows = net.op("Gather", net.real(table), "key")
    codes = net.op("Slice", rows, net.whole(0), net.whole(1), net.whole(1))
    net.op("Cast", codes, to=TensorProto.INT64, output="ids")
    totals = net.op("ReduceSum", net.op("Cast", "counts", to=TensorProto.FLOAT))
    net.op(
        "Mod",
        net.op("Add", totals, net.real([0, 1, 2])),
        net.real(7),
        fmod=1,
        output="days",
    )
    net.op(
        "Equal",
        net.op("Floor", net.op("Div", codes, net.real(26))),
        net.real(3850),
        output="is",
    )
    model = net.finish(
        ("ids", "days", "is"), key=(np.int64, (2,)), counts=(np.int64, (5,))
    )
    generator = np.random.default_rng(0)

    def draw(most):
        key = generator.integers(0, 16 if most > 99 else 700, (30, 2))
        return {"key": key, "counts": generator.integers(0, most, (30, 5))}

    built = build(model, tmp_path, *options, *arithmetic, calibration=draw(9))
    unseen = draw(900_000)
    actual = built.run(unseen)
    for name, expected in run_reference(model, unseen).items():
        np.testing.assert_array_equal(actual[name], expected)


def test_a_transformer_block_needs_nothing_wide(tmp_path):
    """Its norm subtracts and divides, its gate has an Exp, and its positions are added."""
    net = Graph()
    x = net.op(
        "Add",
        net.op("MatMul", "x", net.random(32, 64, scale=0.2)),
        net.random(1, 20, 64, scale=1),
    )
    scale, bias = net.real(np.ones(64)), net.real(np.zeros(64))
    hidden = net.op(
        "MatMul",
        net.op("LayerNormalization", x, scale, bias),
        net.random(64, 64, scale=0.1),
    )
    gated = net.op(
        "Mul",
        net.op(
            "Div",
            hidden,
            net.op("Add", net.op("Exp", net.op("Neg", hidden)), net.real(1)),
        ),
        net.op("Softplus", hidden),
    )
    x = net.op("Add", x, net.op("MatMul", gated, net.random(64, 64, scale=0.1)))
    net.op("LayerNormalization", x, scale, bias, output="y")
    built = build(net.finish(x=(1, 20, 32)), tmp_path)
    assert built.report["kept_wide"] == []
    assert built.report["memory"]["bits_per_weight"] == 8
