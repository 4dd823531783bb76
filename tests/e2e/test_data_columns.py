"""Which column of a table feeds which element, from one table to the next."""

import copy

import numpy as np
import pytest
from echo import Echo
from harness import normal, parse_json, quantize, refusal, tool

X = normal(20, 4).round(2)
CLASSES = np.arange(20) % 3
ORDER = [3, 0, 2, 1]


def save(path, header, *parts):
    rows = [",".join(map(str, row)) for row in np.column_stack(parts).tolist()]
    path.write_text("\n".join([header, *rows]).lstrip())
    return path


def calibrate(home, header, *options, parts=(X,)):
    """A build from a table, and one from its plan alone."""
    calib = save(home / "calib.csv", header, *parts)
    first = Echo({"x": [1, 4]}, home, "--calib", calib, *options)
    second = copy.copy(first)
    plan = ("--plan", first.folder / "plan.json")
    second.folder = quantize(first.model, home / "again", *plan).folder
    return first, second


@pytest.mark.parametrize(
    ("built", "later"),
    [
        ("age,größe,weight,dose", "Dose,AGE,Weight,GRÖßE"),
        ("t,T,u,v", "V,t,u,T"),
        ("a,b,c,d\nm,s,kg,K", "d,a,c,b"),
        ("a,b,c,d", "d,a,c,b\nm,m,m,m"),
    ],
)
def test_names_are_matched_whatever_their_case(tmp_path, built, later):
    for echo in calibrate(tmp_path, built):
        echo.check(save(tmp_path / "x.csv", later, X[:, ORDER]), {"x": X})


def test_names_that_do_not_match_are_refused(tmp_path):
    for echo in calibrate(tmp_path, "a,b,c,d"):
        for header in ("d,a,c,bb", "p,q,r,s", "a,b,c,c"):
            path = save(tmp_path / "x.csv", header, X)
            assert "--header no" in echo.refuse(path)
            echo.check(path, {"x": X}, "--header", "no")
        assert "which here is missing" in refusal("bench", echo.folder, "--input", path)
        for header in ("", "0,1,2,3"):
            echo.check(save(path, header, X), {"x": X})


def test_a_header_of_numbers_is_remembered(tmp_path):
    path = tmp_path / "x.csv"
    for echo in calibrate(tmp_path, "400,410,420,430", "--header", "yes"):
        echo.check(save(path, "400,410,420,430", X), {"x": X})
        echo.check(save(path, "430.0,400.0,420.0,410.0", X[:, ORDER]), {"x": X})
        assert "--header yes or --header no" in echo.refuse(save(path, "", X))
        echo.check(path, {"x": X}, "--header", "no")


def test_a_named_label_column_is_remembered(tmp_path):
    header, scores = "age,class,fare,sibsp,survived", X.argmax(1)
    options = ("--label-column", "survived")
    for echo in calibrate(tmp_path, header, *options, parts=(X, scores)):
        echo.check(tmp_path / "calib.csv", {"x": X})
        result = tool("eval", echo.folder, "--data", tmp_path / "calib.csv", "--json")
        assert parse_json(result.stdout)["comparison"]["top1"]["fp32_percent"] == 100


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    return Echo({"x": [1, 4]}, tmp_path_factory.mktemp("echo"))


@pytest.mark.parametrize(
    "header", ["400,410,420,430", "1990,2001,2011,2021", "1,2,3,4"]
)
def test_numbers_in_order_may_be_a_header(echo, tmp_path, header):
    path = save(tmp_path / "x.csv", header, X)
    assert "line 1 may be a sample or a header" in echo.refuse(path)
    echo.check(path, {"x": X}, "--header", "yes")


@pytest.mark.parametrize(
    ("header", "spare", "place"),
    [
        ("age,class,fare,sibsp,survived", "survived", 1),
        ("class,age,fare,sibsp,survived", "survived", 0),
        ("survived,age,fare,sibsp,class", "survived", 3),
        ("heat,target,flow,valve,fault", "fault", 1),
        ("row,col,u,v,hit", "hit", 0),
    ],
)
def test_of_two_columns_that_may_be_spare_neither_is_chosen(
    echo, tmp_path, header, spare, place
):
    x = X.copy()
    x[:, place] = CLASSES[::-1] * 2
    parts = (CLASSES, x) if header.startswith(spare) else (x, CLASSES)
    path = save(tmp_path / "x.csv", header, *parts)
    message = echo.refuse(path)
    assert f"'{spare}'" in message and "--label-column" in message
    for option in ("--label-column", "--ignore-columns"):
        echo.check(path, {"x": x}, option, spare)


def test_a_feature_in_words_is_not_replaced_by_the_labels(echo, tmp_path):
    words = np.where(CLASSES == 0, "f", "m")
    path = save(tmp_path / "x.csv", "sex,a,b,c,survived", words, X[:, :3], CLASSES)
    assert "('sex'), or without column 5 ('survived')" in echo.refuse(path)


def test_a_feature_may_have_a_labels_name(echo, tmp_path):
    path = save(tmp_path / "x.csv", "a,b,c,class", X)
    assert "--label-column none" in echo.refuse(path)
    echo.check(path, {"x": X}, "--label-column", "none")


def test_a_coordinate_is_no_label(echo, tmp_path):
    path = save(tmp_path / "x.csv", "time,u,v,x,y", X[:, 0], X)
    assert "5 columns of data" in echo.refuse(path)
