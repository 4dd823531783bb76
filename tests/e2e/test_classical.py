"""Models from scikit-learn, as skl2onnx writes them."""

import functools

import numpy as np
import pytest
from firmware import macro
from harness import compile_model, decibels, make_model, run_reference
from onnx import helper, numpy_helper
from skl2onnx import to_onnx
from sklearn import (
    datasets,
    ensemble,
    impute,
    linear_model,
    neural_network,
    pipeline,
    preprocessing,
    svm,
)

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn")

SEEDED = {"random_state": 0}
CLASSIFIERS = {
    "perceptron": lambda: neural_network.MLPClassifier(24, max_iter=150, **SEEDED),
    "logistic": linear_model.LogisticRegression,
    "linear svm": lambda: svm.SVC(kernel="linear"),
    "svm": svm.SVC,
    "svm with chances": lambda: svm.SVC(kernel="poly", probability=True, **SEEDED),
    "forest": lambda: ensemble.RandomForestClassifier(10, **SEEDED),
    "boosting": lambda: ensemble.GradientBoostingClassifier(n_estimators=20, **SEEDED),
}
NAMES = np.array(['a "first"', "b\\", "c", "d"])


@functools.cache
def make_data(classes):
    """Features in very different units, as a table's are."""
    x, y = datasets.make_classification(
        700, 12, n_informative=7, n_classes=classes, **SEEDED
    )
    return (x * np.logspace(-2, 3, 12) + np.arange(12) * 40).astype(np.float32), y


def fit(estimator, x, y, *steps):
    fitted = pipeline.make_pipeline(*steps, preprocessing.StandardScaler(), estimator)
    return fitted, to_onnx(fitted.fit(x[:400], y[:400]), x[:1])


def run(model, x, scratch, *options):
    build = compile_model(model, scratch, *options, calibration={"X": x[:200]})
    return build, [output[:, 0] for output in build.run({"X": x[400:, None]}).values()]


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_gives_its_own_labels(name, classes, tmp_path):
    x, y = make_data(classes)
    fitted, model = fit(CLASSIFIERS[name](), x, NAMES[y] if classes == 4 else 3 * y + 2)
    build, (labels, scores) = run(model, x, tmp_path)
    if classes == 4:
        assert macro(build, "CLASS_COUNT") == "4"
        labels = NAMES[labels]
    is_exact = name in ("forest", "boosting")
    assert (labels == fitted.predict(x[400:])).mean() >= (1 if is_exact else 0.98)
    if hasattr(fitted, "predict_proba"):
        expected = fitted.predict_proba(x[400:]).astype(np.float32)
        assert decibels(expected, scores) > (100 if is_exact else 30)


@pytest.mark.parametrize(
    "estimator",
    [
        linear_model.Ridge(),
        svm.SVR(),
        svm.SVR(kernel="sigmoid"),
        ensemble.ExtraTreesRegressor(5, **SEEDED),
        ensemble.GradientBoostingRegressor(n_estimators=20, **SEEDED),
    ],
    ids=str,
)
def test_a_regressor_with_missing_values(estimator, tmp_path):
    x, y = make_data(4)
    x = np.where(np.random.default_rng(0).random(x.shape) < 0.1, np.nan, x)
    fitted, model = fit(estimator, x, y, impute.SimpleImputer())
    _, (values,) = run(model, x, tmp_path)
    assert decibels(fitted.predict(x[400:]).astype(np.float32), values[:, 0]) > 30


@pytest.mark.parametrize("target", ["host", "rv32imc"])
def test_a_forest_branches_as_fp32_does_on_its_thresholds(target, tmp_path):
    x, y = make_data(4)
    fitted, model = fit(CLASSIFIERS["forest"](), x, y)
    scaler, forest = fitted[0], fitted[1]
    edges = x[400:].copy()
    for row, node in zip(edges, np.arange(300) // 10, strict=True):
        tree = forest[int(row[0] * 1e6) % 10].tree_
        if (feature := tree.feature[node]) >= 0:
            row[feature] = (
                tree.threshold[node] * scaler.scale_[feature] + scaler.mean_[feature]
            )
    build = compile_model(model, tmp_path, "--target", target, "--format", 8)
    labels, _ = build.run({"X": x[400:, None]}).values()
    np.testing.assert_array_equal(labels[:, 0], fitted.predict(x[400:]))

    plain = to_onnx(fitted, x[:1], options={"zipmap": False})
    expected = run_reference(plain, {"X": edges[:, None]})["probabilities"]
    _, chances = build.run({"X": edges[:, None]}).values()
    np.testing.assert_allclose(chances, expected, atol=1e-6)


def with_ml_opset(nodes, inputs, outputs):
    for node in nodes:
        node.domain = "ai.onnx.ml"
    model = make_model(nodes, inputs, outputs)
    model.opset_import.append(helper.make_opsetid("ai.onnx.ml", 5))
    return model


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_kind_of_branch(dtype, tmp_path):
    """One stump for each mode, with NaN sent either way."""
    count = 14
    stumps = list(range(count))
    node = helper.make_node(
        "TreeEnsemble",
        ["x"],
        ["y"],
        n_targets=count,
        tree_roots=stumps,
        nodes_modes=numpy_helper.from_array(np.uint8(stumps) // 2),
        nodes_splits=numpy_helper.from_array(np.full(count, 2, dtype)),
        membership_values=numpy_helper.from_array(dtype([0, 2, 5, np.nan] * 2)),
        nodes_missing_value_tracks_true=[0, 1] * 7,
        nodes_featureids=[0] * count,
        nodes_truenodeids=stumps,
        nodes_falsenodeids=[count + i for i in stumps],
        nodes_trueleafs=[1] * count,
        nodes_falseleafs=[1] * count,
        leaf_targetids=stumps * 2,
        leaf_weights=numpy_helper.from_array(dtype([1] * count + [-1] * count)),
    )
    near = [np.nextafter(dtype(2), dtype(side)) for side in (0, 3)]
    x = dtype([-np.inf, -0.0, 1e-40, 2, *near, 5, np.inf, np.nan])[:, None]
    model = with_ml_opset([node], {"x": (dtype, x.shape)}, ["y"])
    tests = [x <= 2, x < 2, x >= 2, x > 2, x == 2, x != 2, np.isin(x, [0, 2, 5])]
    holds = np.hstack(
        [test | (np.isnan(x) & side) for test in tests for side in (False, True)]
    )
    for options in (), ("--arith", "posit"):
        actual = compile_model(model, tmp_path, *options).run({"x": x[None]})["y"][0]
        np.testing.assert_array_equal(actual, np.where(holds, 1, -1))


def test_encoders_and_normalizers(tmp_path):
    node = helper.make_node
    nodes = [
        node("Normalizer", ["x"], [norm], norm=norm) for norm in ("MAX", "L1", "L2")
    ]
    nodes += [
        node("Binarizer", ["x"], ["bits"], threshold=1.5),
        node("OneHotEncoder", ["n"], ["marks"], cats_int64s=[4, 1, 2]),
        node(
            "LabelEncoder",
            ["n"],
            ["codes"],
            keys_int64s=[1, 2],
            values_floats=[0.5, 7.0],
            default_float=-1.0,
        ),
        node("FeatureVectorizer", ["x", "bits"], ["joined"], inputdimensions=[3, 3]),
        node("ArrayFeatureExtractor", ["joined", "n"], ["picked"]),
    ]
    inputs = {"x": (2, 3), "n": (np.int64, (3,))}
    model = with_ml_opset(nodes, inputs, [each.output[0] for each in nodes])
    samples = {"x": np.float32([[[1, -2, 3], [0, 0, 0]]]), "n": np.int64([[2, 5, 1]])}
    actual = compile_model(model, tmp_path, "--format", "fp32").run(samples)
    for name, expected in run_reference(model, samples).items():
        assert decibels(expected, actual[name]) > 120, name
