"""Labels in every form, against the top-1 that NumPy counts."""

import numpy as np
import pytest
from echo import Echo
from harness import parse_json, refusal, tool

# The model echoes its scores, so every label but the last is right.
CHOSEN = np.array([2, 0, 1, 1, 0, 2, 2, 1])
LABELS = np.array([2, 0, 1, 1, 0, 2, 2, 0])
SCORES = (np.eye(3)[CHOSEN] + np.arange(8)[:, None] / 16).astype(np.float32)
TOP1 = 100 * np.mean(CHOSEN == LABELS)
SORTED_NAMES = ["ant", "big cat", "dog"]


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    return Echo({"x": [1, 3]}, tmp_path_factory.mktemp("echo"))


@pytest.fixture
def array(tmp_path):
    np.save(tmp_path / "x.npy", SCORES)
    return tmp_path / "x.npy"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    for index, sample in enumerate(SCORES):
        np.save(tmp_path / f"data/s {index}.npy", sample)
    return tmp_path / "data"


def lines(pattern, step=1, names=SORTED_NAMES):
    """One line for each sample, of its index, label, class name and scores."""
    return "".join(
        pattern.format(i=i, n=n, name=names[n], x=",".join(map(str, SCORES[i]))) + "\n"
        for i, n in list(enumerate(LABELS))[::step]
    )


def write(path, text):
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def score(echo, data, *options, warning=None):
    result = tool("eval", echo.folder, "--data", data, "--json", *options)
    assert warning in result.stderr if warning else result.stderr == ""
    return parse_json(result.stdout)["comparison"]["top1"]["library_percent"]


IN_ORDER = {
    "plain": lines("{n}"),
    "savetxt": lines("{n:.18e}"),
    "one line": lines("{n}").replace("\n", " "),
    "one row": lines("{n}").replace("\n", ","),
    "unicode text": lines("{n}\r").encode("utf-16"),
    "title and header": "\ufeffTest set\n\nanswer\n" + lines("{n}"),
    "index": "id,answer\n" + lines("{i},{n}"),
    "pandas": ",0\n" + lines("{i},{n}"),
    "decimal commas": "Label;weight\n" + lines("{n},0;0,5"),
}


@pytest.mark.parametrize("name", IN_ORDER)
def test_text_in_order(echo, array, tmp_path, name):
    labels = write(tmp_path / "y.txt", IN_ORDER[name])
    assert score(echo, array, "--labels", labels) == TOP1


@pytest.mark.parametrize(
    ("written", "encoding"), [("\u0065\u0301", "utf-8"), ("\u00e9", "cp1252")]
)
def test_accented_names_match(echo, array, tmp_path, written, encoding):
    text = lines("{name}", names=[written, "\u00e8", "e"])
    labels = write(tmp_path / "y.txt", text.encode(encoding))
    classes = write(tmp_path / "c.txt", "\u00e9\n\u00e8\ne\n".encode(encoding))
    assert score(echo, array, "--labels", labels, "--classes", classes) == TOP1


BY_FILE = {
    "plain": lines("s {i}.npy,{n}", -1),
    "label first": "y;file\n" + lines("{n};s {i}.npy", -1),
    "stems": lines("s {i}\t{n}", -1),
    "spaces": lines("s {i}.npy {n}", -1),
    "longer paths": lines("C:\\data\\s {i}.npy,{n}", -1),
    "more files and columns": "file,size,label\nz.npy,1,1\n"
    + lines("s {i}.npy,9,{n}", -1),
}


@pytest.mark.parametrize("name", BY_FILE)
def test_text_by_file_name(echo, folder, name):
    write(folder / "labels.csv", BY_FILE[name])
    assert score(echo, folder) == TOP1


def test_a_file_serves_every_form_and_overrides_its_labels(echo, folder, tmp_path):
    np.save(tmp_path / "y.npy", LABELS.astype(">i2")[:, None])
    np.savez(tmp_path / "x.npz", x=SCORES, labels=CHOSEN)
    table = write(tmp_path / "x.csv", "a,b,c,label\n" + lines("{x},0"))
    for data in (folder, table, tmp_path / "x.npz"):
        assert score(echo, data, "--labels", tmp_path / "y.npy") == TOP1


def test_labels_within_a_folder(echo, folder, tmp_path):
    np.save(folder / "labels.npy", LABELS)
    assert score(echo, folder) == TOP1
    (shards := tmp_path / "shards").mkdir()
    np.savez(shards / "a.npz", x=SCORES[:3], labels=LABELS[:3])
    np.savez(shards / "b.npz", x=SCORES[3:], labels=LABELS[3:].astype(np.uint8))
    assert score(echo, shards) == TOP1
    np.savez(shards / "c.npz", x=SCORES)
    assert "c.npz: it has no labels" in refusal("eval", echo.folder, "--data", shards)


def test_a_label_column(echo, tmp_path):
    table = write(tmp_path / "x.csv", ",a,b,c,Target\n" + lines("{i},{x},{n}"))
    assert score(echo, table) == TOP1
    write(table, lines("{n},{x}"))
    assert score(echo, table, "--label-column", "1") == TOP1
    write(table, "a,b,c\n" + lines("{x}"))
    message = refusal("eval", echo.folder, "--data", table, "--label-column", "kind")
    assert "no column 'kind'" in message


def test_class_names(echo, array, tmp_path):
    names = ["n3 zebra, wild", "n1 big cat", "n2 ant"]
    classes = write(tmp_path / "classes.txt", "\r\n".join(names))
    labels = write(tmp_path / "y.csv", lines('"{name}"', names=names))
    assert score(echo, array, "--labels", labels, "--classes", classes) == TOP1
    table = lines("{x},{name}", names=["n3", "n1", "n2"])
    table = write(tmp_path / "x.csv", "a,b,c,class\n" + table)
    assert score(echo, table, "--classes", classes) == TOP1
    write(labels, "label\n" + lines("{name}"))
    assert score(echo, array, "--labels", labels, warning="in sorted order") == TOP1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines("{n}") + "1\n", "it has 9 labels, from line 1 on, but the data has 8"),
        (lines("{n}").replace("1\n", "1.5\n", 1), "line 3, column 1: the label '1.5'"),
        (lines("{name}", names="aab"), "line 1, column 1: the label 'b' is a name"),
        ("id,label\n" + lines("{i},", 2), "column 2 is empty"),
        ("id,label\n" + lines("{i},"), "line 2, column 2: the label is missing"),
        ("label\nNA" + lines("{n}")[1:], "line 2, column 1: the label 'NA' is not"),
        (lines("s {i}.npy,{n}")[:-2], "line 8, column 2: the label is missing"),
        (lines("{x}"), "choose the labels with --label-column"),
        (lines("s {i}.npy,{n}", 2), "no line gives the label of s 1.npy"),
        (lines("s {i}.npy,{n}") + "s 0.npy,1\n", "lines 1 and 9 give different labels"),
        (lines("t{i}.jpg,{n}"), "line 8 names 't7.jpg', but the samples are files"),
    ],
)
def test_bad_labels_are_refused_by_place(echo, folder, tmp_path, text, message):
    labels = write(tmp_path / "y.csv", text)
    error = refusal("eval", echo.folder, "--data", folder, "--labels", labels)
    assert message in error.split(f"{labels}: ")[1]


def test_labels_reach_a_build_and_a_sweep(echo, array, tmp_path):
    labels = write(tmp_path / "y.txt", lines("{n}"))
    build = (echo.model, "-o", tmp_path / "out", "--json", "--calib", array)
    for options in (
        ("--labels", labels),
        ("--labels", labels, "--eval", array),
        ("--calib-labels", labels, "--max-drop", 1),
    ):
        report = parse_json(tool(*build, *options).stdout)
        assert report["comparison"]["top1"]["fp32_percent"] == TOP1
    sweep = ("sweep", echo.model, "--formats", 16, "--eval", array)
    assert str(TOP1) in tool(*sweep, "--labels", labels).stdout
    assert "needs --eval" in refusal(echo.model, "--labels", labels, status=2)
