"""Quantizes a model to int8 with ONNX Runtime, and scores the best of its recipes."""

import contextlib
import io
import logging
import math
import sys
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import onnx
import onnx.version_converter
import onnxruntime
from library import Tensors
from onnxruntime import quantization
from scoring import Reference, Subject, read_feeds, session_runner
from side_by_side import make_session_options, open_session
from work_folder import WorkFolder

# The first opset with scales for each channel, and the IR version that goes with it.
PER_CHANNEL_OPSET, PER_CHANNEL_IR = 13, 7
PRODUCTS = ("Conv", "MatMul", "Gemm")

SMALL_CALIBRATION_SAMPLES = 200
LARGE_MODEL_BYTES = 20_000_000
LARGE_CALIBRATION_SAMPLES = 32
LARGE_TRIAL_SAMPLES = 32
# Percentile calibration holds every activation of all the samples in a step.
LARGE_STEP = 4


@dataclass(frozen=True)
class Recipe:
    name: str
    # A member of CalibrationMethod, or None for dynamic quantization.
    method: str | None
    # Empty for all that ONNX Runtime can quantize.
    ops: tuple[str, ...] = ()
    # Signed weights are the faster, but get only 7 bits on an x86 without VNNI.
    signed_weights: bool = False


STATIC_RECIPES = [
    Recipe("min-max, all ops", "MinMax"),
    Recipe("min-max, products", "MinMax", PRODUCTS),
    Recipe("percentile, all ops", "Percentile"),
    Recipe("percentile, products", "Percentile", PRODUCTS),
]
DYNAMIC_RECIPE = Recipe("dynamic", None)


class Reader:
    """ONNX Runtime's CalibrationDataReader."""

    def __init__(self, samples: list[Tensors]) -> None:
        self._samples = samples
        self.set_range(0, len(samples))

    def __len__(self) -> int:
        return len(self._samples)

    def set_range(self, start_index: int, end_index: int) -> None:
        self._pending = iter(self._samples[start_index:end_index])

    def get_next(self) -> Tensors | None:
        return next(self._pending, None)


@contextlib.contextmanager
def quiet_on_one_thread() -> Iterator[None]:
    """The quantizer opens sessions of its own, and prints, with no option for either."""
    logging.disable(logging.WARNING)
    try:
        with (
            mock.patch.object(onnxruntime, "SessionOptions", make_session_options),
            contextlib.redirect_stdout(io.StringIO()),
        ):
            yield
    finally:
        logging.disable(logging.NOTSET)


@contextlib.contextmanager
def reporting_failure(recipe: str) -> Iterator[None]:
    """A recipe that fails on a model is a finding, and the benchmark goes on."""
    try:
        yield
    except (MemoryError, OSError):
        # The machine's fault must not be kept as the recipe's.
        raise
    except Exception as error:  # noqa: BLE001 (its errors share no base class)
        print(f"{recipe}: fails: {error!r}", file=sys.stderr)


def prepare(source: Path, path: Path) -> None:
    """Raises the opset, and folds batch norms and constants as ONNX Runtime advises."""
    model = onnx.load(source)
    weights = {tensor.name for tensor in model.graph.initializer}
    opset = next(o.version for o in model.opset_import if o.domain in ("", "ai.onnx"))
    if opset < PER_CHANNEL_OPSET:
        model = onnx.version_converter.convert_version(model, PER_CHANNEL_OPSET)
    model.ir_version = max(model.ir_version, PER_CHANNEL_IR)
    # A weight that is listed as an input would not count as a constant.
    for value in [value for value in model.graph.input if value.name in weights]:
        model.graph.input.remove(value)
    # quant_pre_process would do this, but drops the result without symbolic shapes.
    options = make_session_options()
    options.graph_optimization_level = (
        onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    )
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(model.SerializeToString(), options)


def has_vnni() -> bool:
    """Without it, sums of signed 8-bit weights saturate."""
    return "_vnni" in Path("/proc/cpuinfo").read_text()


def quantize(
    model: Path, recipe: Recipe, samples: list[Tensors], step: int, path: Path
) -> None:
    signed, unsigned = quantization.QuantType.QInt8, quantization.QuantType.QUInt8
    options = {
        "op_types_to_quantize": list(recipe.ops),
        "per_channel": True,
        "weight_type": signed if recipe.signed_weights else unsigned,
        "reduce_range": recipe.signed_weights and not has_vnni(),
    }
    with quiet_on_one_thread():
        if recipe.method is None:
            # It transposes a Gemm's weights, and then trips on their recorded shape.
            loaded = onnx.load(model)
            del loaded.graph.value_info[:]
            quantization.quantize_dynamic(loaded, path, **options)
            return
        quantization.quantize_static(
            model,
            path,
            Reader(samples),
            activation_type=unsigned,
            calibrate_method=quantization.CalibrationMethod[recipe.method],
            extra_options={"CalibStridedMinMax": math.gcd(step, len(samples))},
            **options,
        )


def spread(total: int, most: int) -> list[int]:
    count = min(total, most)
    return [index * total // count for index in range(count)]


@dataclass(frozen=True)
class Peer:
    """Measures int8: a score, its `recipe`, and the dB of each recipe's trial."""

    subject: Subject

    def __str__(self) -> str:
        return f"{self.subject.name}: int8"

    @property
    def recipes(self) -> list[Recipe]:
        return STATIC_RECIPES + (
            [DYNAMIC_RECIPE] if self.subject.is_transformer else []
        )

    def measure(self, work: WorkFolder) -> Any:
        key = [
            self.subject.key,
            onnx.__version__,
            [astuple(recipe) for recipe in self.recipes],
            [SMALL_CALIBRATION_SAMPLES, LARGE_MODEL_BYTES, LARGE_STEP],
            [LARGE_CALIBRATION_SAMPLES, LARGE_TRIAL_SAMPLES],
        ]
        return work.value(
            f"{self.subject.name}-int8",
            key,
            lambda scratch: self._score_best(Reference(self.subject, work), scratch),
        )

    def _score_best(self, reference: Reference, scratch: Path) -> dict[str, Any]:
        trials = self._try_recipes(reference, scratch)
        if not trials:
            raise RuntimeError("ONNX Runtime quantizes this model with no recipe")
        best = max(trials, key=lambda name: trials[name])
        run = session_runner(open_session(scratch / f"{best}.onnx"))
        return {"recipe": best, "trials": trials, **reference.score(run)}

    def _try_recipes(self, reference: Reference, scratch: Path) -> dict[str, float]:
        """Writes each recipe's model, and gives its closeness to FP32 if it works."""
        model = scratch / "prepared.onnx"
        prepare(self.subject.model, model)
        samples = read_feeds(self.subject.folder / "calib.npz", open_session(model))
        if model.stat().st_size > LARGE_MODEL_BYTES:
            samples = [
                samples[i] for i in spread(len(samples), LARGE_CALIBRATION_SAMPLES)
            ]
            step, tried = (
                LARGE_STEP,
                spread(len(reference.samples), LARGE_TRIAL_SAMPLES),
            )
        else:
            samples = samples[:SMALL_CALIBRATION_SAMPLES]
            step, tried = len(samples), list(range(len(reference.samples)))

        trials = {}
        for recipe in self.recipes:
            path = scratch / f"{recipe.name}.onnx"
            with reporting_failure(f"{self}, {recipe.name}"):
                quantize(model, recipe, samples, step, path)
                run = session_runner(open_session(path))
                decibels = reference.closeness(run, tried)
                print(f"{self}, {recipe.name}: {decibels:.1f} dB", file=sys.stderr)
                if not math.isnan(decibels):
                    trials[recipe.name] = decibels
        return trials
