"""Sessions and the array conversions of the Python package."""

import math
import warnings
from concurrent.futures import ThreadPoolExecutor

import networks
import numpy as np
import onnxruntime
import posit_quantize as pq
import pytest
from harness import compile_model, make_model, normal
from onnx import TensorProto
from onnx.helper import make_node


@pytest.fixture(scope="module")
def fire(tmp_path_factory):
    return compile_model(networks.fire(), tmp_path_factory.mktemp("fire"))


def test_it_has_onnx_runtimes_shape(fire):
    ours = pq.Session(fire.folder)
    theirs = onnxruntime.InferenceSession(networks.fire().SerializeToString())
    for side in ("get_inputs", "get_outputs"):
        described = [
            [(t.name, t.shape, t.type) for t in getattr(session, side)()]
            for session in (ours, theirs)
        ]
        assert described[0] == described[1]
    feed = {"x": normal(1, 3, 15, 15)}
    for names in (None, ["features"], ["features", "y"]):
        for a, b in zip(ours.run(names, feed), theirs.run(names, feed), strict=True):
            np.testing.assert_allclose(a, b, atol=0.1 * np.abs(b).max(), strict=True)


def test_batches_and_threads_give_the_commands_bits(fire):
    x = normal(40, 1, 3, 15, 15)
    expected = fire.run({"x": x})["features"]
    session = pq.Session(fire.folder)
    (batch,) = session.run(["features"], {"x": np.asfortranarray(x[:, 0], ">f8")})
    np.testing.assert_array_equal(batch, expected[:, 0], strict=True)
    with ThreadPoolExecutor(4) as pool:
        each = list(pool.map(lambda one: session.run(None, {"x": one})[1], x))
    np.testing.assert_array_equal(each, expected)


@pytest.mark.parametrize(
    ("names", "feed", "message"),
    [
        (["z"], {}, "no output 'z'"),
        (None, {}, "lacks input 'x'"),
        (None, {"image": 0}, "no input 'image'"),
        (None, {"x": normal(1, 15, 15, 3)}, r"takes \(1, 3, 15, 15\)"),
        (None, {"x": normal(3, 15, 15)}, r"takes \(1, 3, 15, 15\)"),
        (None, {"x": normal(1, 3, 15, 15) * 1j}, "its type is complex64"),
    ],
)
def test_a_bad_feed(fire, names, feed, message):
    with pytest.raises(pq.Error, match=message):
        pq.Session(fire.folder).run(names, feed)


@pytest.mark.parametrize("target", ["host", "cortex-m4"])
def test_integers_and_faults(target, tmp_path):
    build = compile_model(networks.quotient(), tmp_path, "--target", target)
    session = pq.Session(build.folder)
    a, b = np.arange(64).reshape(2, 32), np.full((2, 32), 3)
    np.testing.assert_array_equal(session.run(None, {"a": a, "b": b})[0], a // 3)
    with pytest.raises(pq.Error, match="input 'a'"):
        session.run(None, {"a": a + 0.5, "b": b})
    b[1, 7] = 0
    with pytest.raises(pq.Error, match="sample 1: .*divided by zero"):
        session.run(None, {"a": a, "b": b})


def test_a_scalar_and_bfloat16(tmp_path):
    nodes = [make_node("Cast", ["x"], ["y"], to=TensorProto.BFLOAT16)]
    build = compile_model(make_model(nodes, {"x": ()}, ["y"]), tmp_path)
    (y,) = pq.Session(build.folder).run(None, {"x": 1 + 2**-7 + 2**-10})
    np.testing.assert_array_equal(y, np.float32(1 + 2**-7), strict=True)


def read_posit(code, width, es):
    """The Standard's definition, on a string of bits."""
    if code == 0:
        return 0.0
    if code >= 2 ** (width - 1):
        negated = 2**width - code
        return math.nan if negated == code else -read_posit(negated, width, es)
    bits = f"{code:0{width - 1}b}"
    run = len(bits) - len(bits.lstrip(bits[0]))
    rest = bits[run + 1 :].ljust(es + 1, "0")
    regime = run - 1 if bits[0] == "1" else -run
    exponent = regime * 2**es + int("0" + rest[:es], 2)
    return math.ldexp(int("1" + rest[es:], 2), exponent - len(rest[es:]))


@pytest.mark.parametrize(
    ("width", "es", "storage"),
    [(3, 0, "u1"), (8, 1, "u1"), (11, 3, "u2"), (16, 2, "u2"), (31, 3, "u4")],
)
def test_codes(width, es, storage):
    name = f"posit<{width},{es}>"
    codes = np.unique(np.linspace(0, 2**width - 1, 2048).round().astype(storage))
    values = np.array([read_posit(int(code), width, es) for code in codes])
    np.testing.assert_array_equal(pq.decode(codes, name), values, strict=True)
    np.testing.assert_array_equal(pq.encode(values, name), codes, strict=True)

    # A tie lies at the posit of one more bit, and goes to the even code.
    low = codes[(codes > 0) & (codes < 2 ** (width - 1) - 1)]
    ties = np.array([read_posit(2 * int(code) + 1, width + 1, es) for code in low])
    np.testing.assert_array_equal(pq.encode(ties, name), low + low % 2)
    above = np.nextafter(ties, np.inf)
    np.testing.assert_array_equal(pq.encode(above, name), low + 1)
    np.testing.assert_array_equal(pq.encode(above, name, "truncate"), low)


def test_round():
    values = np.float32([[0.3, 1e9], [-1e-9, np.inf]]).T
    expected = np.float32([[19 / 64, 64], [-1 / 64, np.nan]]).T
    np.testing.assert_array_equal(pq.round(values, "posit8e0"), expected, strict=True)
    assert pq.round(np.float32(3.4e38), "posit16e3") == 2.0**112
    assert pq.round(np.finfo("f4").max, "posit32e3") == 2.0**128
    assert pq.round(3, "posit8").shape == ()
    assert pq.round([], "posit8").shape == (0,)


@pytest.mark.parametrize(
    ("function", "arguments", "error"),
    [
        (pq.encode, (1, "8"), pq.UsageError),
        (pq.encode, (1, "posit8", "up"), pq.UsageError),
        (pq.encode, (1j, "posit8"), TypeError),
        (pq.encode, (2**53 + 1, "posit32"), ValueError),
        (pq.decode, (64, "posit6"), ValueError),
        (pq.decode, (-1, "posit8"), ValueError),
        (pq.decode, (1.0, "posit8"), TypeError),
    ],
)
def test_refused_conversions(function, arguments, error):
    with pytest.raises(error):
        function(*arguments)


def test_inputs_far_outside_the_calibrated_range_are_warned_of_once(small, tmp_path):
    session = pq.quantize(*small, output=tmp_path / "out").session()
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        session.run(None, {"x": normal(8, 24, seed=5)})
        assert not heard
        for _ in range(2):
            session.run(None, {"x": normal(8, 24, scale=255)})
    (warning,) = heard
    assert warning.category is pq.QuantizeWarning
    assert "input 'x' lies far outside" in str(warning.message)
