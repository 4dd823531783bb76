"""Sweeps and evaluations on other processes equal the serial ones."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import distributed
import networks
import numpy as np
import onnx
import posit_quantize as pq
import pytest
from harness import compile_model, make_model, normal, save_model, save_samples
from onnx.helper import make_node

pytestmark = pytest.mark.filterwarnings("ignore::posit_quantize.QuantizeWarning")


@pytest.fixture(scope="module", params=["processes", "dask"])
def executor(request, tmp_path_factory):
    """Its workers stand in an empty folder, where the tests' paths lead nowhere."""
    elsewhere = tmp_path_factory.mktemp("workers")
    if request.param == "processes":
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(2, context, os.chdir, (elsewhere,)) as pool:
            yield pool
        return
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=str(elsewhere),
    )
    with cluster, distributed.Client(cluster) as client:
        client.run(os.chdir, elsewhere)
        yield client.get_executor()


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model():
    """Its weights are in a file of their own."""
    onnx.save(networks.fire(), "fire.onnx", save_as_external_data=True, location="w")
    return "fire.onnx"


CALIB = normal(12, 3, 15, 15)
TEST = {"x": normal(53, 3, 15, 15, seed=1), "labels": np.arange(53) % 10}


def test_sweep(executor, model):
    data = (CALIB, save_samples(TEST, "test.npz"))
    options = {"formats": ["4/8", "posit<8,1>", "auto"], "compare": "int8"}
    serial = pq.sweep(model, *data, **options)
    assert len(serial.report["rows"]) == 5
    assert pq.sweep(model, *data, executor=executor, **options) == serial


def test_a_sweep_passes_on_warnings_and_errors(executor):
    model = networks.perceptron()
    with pytest.warns(pq.QuantizeWarning, match="not fitted to data") as caught:
        pq.sweep(model, formats=[6, 8], executor=executor)
    assert len(caught) == 1
    with pytest.raises(pq.Error, match="format 8: .*'absent'"):
        options = {"formats": [8], "override": {"absent": 16}}
        pq.sweep(model, normal(2, 24), executor=executor, **options)


def assert_shards_agree(build, data, executor, **options):
    serial = pq.evaluate(build, data, **options).report
    serial["comparison"]["latency"] = None
    for sharding in ({}, {"shard_size": 5, "max_pending": 1}):
        sharded = pq.evaluate(build, data, executor=executor, **options, **sharding)
        assert sharded.report == serial
    return serial["comparison"]


def test_evaluation(executor, model):
    pq.quantize(model, CALIB, output="out", format=6, compare="none")
    comparison = assert_shards_agree("out", TEST, executor, model=model)
    assert comparison["samples"] == 53
    assert comparison["top5"] and not comparison["layers"][-1]["exact"]


def test_a_language_model(executor):
    nodes = [
        make_node("Gather", ["table", "input_ids"], ["embedded"]),
        make_node("MatMul", ["embedded", "head"], ["y"]),
    ]
    weights = {"table": normal(50, 16), "head": normal(16, 50, scale=0.3)}
    model = make_model(nodes, {"input_ids": (np.int64, (1, 9))}, ["y"], weights)
    ids = np.random.default_rng(0).integers(50, size=(23, 9))
    comparison = assert_shards_agree(pq.quantize(model), ids, executor)
    assert comparison["perplexity"]["tokens"] == 23 * 8


def test_a_fault_names_its_sample_in_the_whole_set(executor):
    build = pq.quantize(networks.quotient())
    data = {"a": np.ones((9, 32), np.int32), "b": np.ones((9, 32), np.int32)}
    data["b"][7, 0] = 0
    with pytest.raises(pq.Error, match="<data>: sample 7: .*divided by zero"):
        pq.evaluate(build, data, executor=executor, shard_size=2)


def test_a_sequence_is_not_sharded(tmp_path):
    nodes = [make_node("Add", ["x", "h"], ["y"])]
    model = make_model(nodes, {"x": (1, 4), "h": (1, 4)}, ["y"])
    build = compile_model(model, tmp_path, "--state", "y=h")
    with ThreadPoolExecutor() as pool, pytest.raises(pq.Error, match="one sequence"):
        pq.evaluate(build.folder, {"x": normal(6, 4)}, executor=pool)


def test_a_client_is_no_executor():
    with pytest.raises(TypeError, match="get_executor"):
        pq.sweep(save_model(networks.perceptron(), "m.onnx"), formats=[8], executor=1)
