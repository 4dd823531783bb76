"""Fixtures that the end-to-end tests share."""

import functools
import sys

import pytest

pytest.register_assert_rewrite("echo", "guard_pages", "harness", "traps")

import harness
import networks
import traps

sys.path.insert(0, str(harness.PACKAGES))


def pytest_sessionstart(session):
    if not (harness.BIN / "posit-quantize").exists():
        raise pytest.UsageError(
            f"{harness.BIN} has no posit-quantize: build it, or set PQ_BUILD_DIR"
        )


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Builds and Wine keep their files here, and not in the user's home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("WINEPREFIX", str(tmp_path_factory.mktemp("wine")))
        patch.setenv("WINEDEBUG", "-all")
        yield


@pytest.fixture(scope="session")
def fashion(tmp_path_factory):
    """Builds the bundled model once for each set of options. Tests only read the result."""

    @functools.cache
    def build(*options):
        data = ("--calib", networks.FASHION_CALIB, "--eval", networks.FASHION_TEST)
        folder = tmp_path_factory.mktemp("fashion") / "out"
        return harness.quantize(
            networks.FASHION, folder, "--name", "fashion", *data, *options
        )

    return build


@pytest.fixture
def small(tmp_path):
    """The paths of a small classifier, and of its calibration data."""
    model = networks.perceptron()
    return (
        harness.save_model(model, tmp_path / "small.onnx"),
        harness.save_samples(harness.random_samples(model, 16), tmp_path / "calib.npz"),
    )


@pytest.fixture(params=traps.FLOORS)
def trap(request, tmp_path):
    """Runs a test in FP32, at 16 bits and with the default formats."""
    return traps.Trap(tmp_path, request.param)
