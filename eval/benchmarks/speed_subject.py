"""What the speed benchmark needs of a model: samples, libraries, and its int8 forms."""

import json
import shutil
import sys
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from pathlib import Path

import int8_peer
import onnx
import onnxruntime
import openvino_peer
from builds import VERDICT_SAMPLES, Model
from library import Library, Tensors
from side_by_side import open_session
from work_folder import WorkFolder, hash_file

# Enough for a plan whose accuracy is not at issue.
BRIEF_SAMPLES = 16

# The peers' accuracy is shown too, so they get more.
PEER_SAMPLES = 32

# ONNX Runtime's advice, with the weights that it multiplies fastest.
STATIC_RECIPE = int8_peer.Recipe("static", "MinMax", signed_weights=True)
DYNAMIC_RECIPE = int8_peer.Recipe(
    "dynamic", None, ("MatMul", "Gemm", "LSTM"), signed_weights=True
)


@dataclass(frozen=True)
class Workshop:
    """How libraries are made, and where things are kept."""

    tool: Path
    target: str
    samples: int
    plans: Path | None
    keeps_plans: bool
    work: WorkFolder
    scratch: Path


@dataclass(frozen=True)
class Formats:
    """The options that choose a plan, and what they add to its folder's name."""

    suffix: str = ""
    options: tuple[str, ...] = ()
    is_brief: bool = False


def list_operators(graph: onnx.GraphProto) -> Iterator[str]:
    for node in graph.node:
        yield node.op_type
        for attribute in node.attribute:
            yield from list_operators(attribute.g)


def classify(model: Path) -> str:
    operators = list(list_operators(onnx.load(model, load_external_data=False).graph))
    if {"LSTM", "GRU", "RNN"} & set(operators):
        return "recurrent"
    if "Softmax" in operators and "MatMul" in operators[operators.index("Softmax") :]:
        return "transformer"
    return "convolutional" if "Conv" in operators else "dense"


def write_int8(
    model: Path, recipe: int8_peer.Recipe, samples: list[Tensors], path: Path
) -> None:
    int8_peer.quantize(model, recipe, samples, len(samples), path)
    if not any("Quantize" in name for name in list_operators(onnx.load(path).graph)):
        raise ValueError("nothing was quantized")
    open_session(path).run(None, samples[0])


def copy_plan(source: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if rounded := json.loads(source.read_text()).get("rounded_weights"):
        shutil.copy(source.with_name(rounded["file"]), folder)
    shutil.copy(source, folder)


class Subject(Model):
    def __init__(self, path: Path, workshop: Workshop) -> None:
        super().__init__(path, workshop.tool, workshop.scratch)
        self._shop = workshop
        self._builds: dict[tuple[Formats, tuple[str, ...]], Path] = {}

    @cached_property
    def _key(self) -> list[str]:
        return [hash_file(self.path), onnxruntime.__version__]

    @cached_property
    def kind(self) -> str:
        name = f"{self.name}-kind"
        return str(
            self._shop.work.value(name, self._key, lambda _: classify(self.path))
        )

    def read_samples(self, library: Library) -> list[Tensors]:
        """From the test.npz beside the model, or else from its calibration."""
        count, test = self._shop.samples, self.path.with_name("test.npz")
        data = test if test.exists() else self.first_samples(count)
        return library.read_samples(data, count)

    def build_in(self, formats: Formats, *options: str) -> Path:
        """An output folder. Builds in the same formats share one plan."""
        if (formats, options) in self._builds:
            return self._builds[formats, options]
        shop = self._shop
        command: list[object] = ["--target", shop.target, *options]
        kept = shop.plans and shop.plans / f"{self.name}{formats.suffix}"
        homes = [home for key, home in self._builds.items() if key[0] == formats]
        if kept and (kept / "plan.json").exists():
            homes.append(kept)
        if homes:
            # One sample cuts short the tool's own comparison.
            command += ["--eval", self.first_samples(1)]
            folder = self.build(*command, "--plan", homes[0] / "plan.json")
        else:
            print(f"calibrating {self.name}{formats.suffix}", file=sys.stderr)
            data = self.calibration
            if formats.is_brief:
                data = self.first_samples(BRIEF_SAMPLES)
            # Outputs hardly vary on noise, which would call for wide tensors.
            if not self.path.with_name("calib.npz").exists():
                command += ["--format", "8"]
            command += ["--eval", self.first_samples(VERDICT_SAMPLES)]
            folder = self.build(*command, "--calib", data, *formats.options)
            if kept and shop.keeps_plans:
                copy_plan(folder / "plan.json", kept)
        self._builds[formats, options] = folder
        return folder

    def _read_peer_samples(self, library: Library) -> tuple[Path, list[Tensors]]:
        data = self.first_samples(PEER_SAMPLES)
        return data, library.read_samples(data, PEER_SAMPLES)

    def quantize_by_nncf(self, library: Library) -> Path | None:
        """OpenVINO's int8 model, unless it cannot be made."""
        data, samples = self._read_peer_samples(library)

        def fill(folder: Path) -> None:
            with int8_peer.reporting_failure(f"{self.name}: OpenVINO"):
                is_transformer = self.kind == "transformer"
                path = folder / "model.xml"
                openvino_peer.quantize(self.path, samples, is_transformer, path)

        versions = [openvino_peer.load(p).__version__ for p in ("openvino", "nncf")]
        key = [self._key, hash_file(data), versions]
        path = self._shop.work.folder(f"{self.name}-nncf", key, fill) / "model.xml"
        return path if path.exists() else None

    def quantize_int8(self, library: Library) -> Path | None:
        """The int8 model, unless ONNX Runtime cannot make it or cannot run it."""
        recipe = STATIC_RECIPE if self.kind == "convolutional" else DYNAMIC_RECIPE
        data, samples = self._read_peer_samples(library)

        def fill(folder: Path) -> None:
            prepared, trial = folder / "prepared.onnx", folder / "trial.onnx"
            int8_peer.prepare(self.path, prepared)
            for tried in recipe, replace(recipe, signed_weights=False):
                sign = "signed" if tried.signed_weights else "unsigned"
                with int8_peer.reporting_failure(f"{self.name}: int8, {sign} weights"):
                    write_int8(prepared, tried, samples, trial)
                    trial.rename(folder / "model.onnx")
                    break
            prepared.unlink()

        key = [self._key, hash_file(data), astuple(recipe)]
        path = self._shop.work.folder(f"{self.name}-int8", key, fill) / "model.onnx"
        return path if path.exists() else None
