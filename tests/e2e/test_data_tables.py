"""CSV and its kin, each against the numbers that were written."""

import numpy as np
import pytest
from echo import Echo, save_echo_model
from harness import quantize, refusal

X = np.array(
    [[0.5, -1.25, 3, 1234.5], [2e-5, 7, -0.125, 8], [9.75, 0, 1, -2], [4, 3, 2, 1.5]],
    np.float32,
).reshape(4, 2, 2)
CLEAN = "0.5,-1.25,3,1234.5\n2e-05,7,-0.125,8\n9.75,0,1,-2\n4,3,2,1.5\n"
HEADED = "a,b,c,d\n" + CLEAN
GERMAN = HEADED.replace(",", ";").replace(".", ",")


def each_line(pattern, text=CLEAN):
    return "".join(
        pattern.format(line, i=i, odd=i % 2) + "\n"
        for i, line in enumerate(text.splitlines())
    )


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    return Echo({"x": [1, 2, 2]}, tmp_path_factory.mktemp("echo"))


@pytest.fixture
def write(tmp_path):
    def write(contents):
        path = tmp_path / "data.csv"
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    return write


VARIATIONS = {
    "clean": CLEAN,
    "no last line end": CLEAN.strip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "unicode text": HEADED.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "big-endian UTF-16": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
    "Windows-1252": ("°C,µm,é,ß\n" + CLEAN).encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": HEADED.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": each_line("  {} ").replace(",", "   "),
    "padding": HEADED.replace(",", " , "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "decimal commas alone": GERMAN.partition("\n")[2],
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "quoted decimal commas": each_line('"{}"', GERMAN).replace(";", '","'),
    "grouped with points": GERMAN.replace("1234", "1.234"),
    "grouped with spaces": GERMAN.replace("1234", "1\u00a0234"),
    "grouped with commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "other spellings": CLEAN.replace("-1", "\u22121").replace("7,", "+7.0E0,"),
    "booleans": CLEAN.replace(",0,1,", ",FALSE,True,"),
    "sep line": "sep=;\n" + GERMAN,
    "quoted header": '"a, m","b ""x""","c\nmore",d\n' + CLEAN,
    "title": "Run 7; 2024, spring\n\n" + HEADED,
    "padded title": "Messung 1,5;;;\n;;;\n" + GERMAN,
    "title alone": "Readings\n" + CLEAN,
    "settings above": "Rate,100\nGain,2.5\n" + HEADED,
    "units": "a,b,c,d\nm,s,kg,K\n" + CLEAN,
    "savetxt": "# a b c d\n" + CLEAN.replace(",", " ") + "# end\n",
    "empty rows": "\n" + each_line("{}\n,,,\n  ", HEADED),
    "empty columns": each_line(",{},,", HEADED),
    "label last": "a,b,c,d,Label\n" + each_line("{},{odd}"),
    "label first": "class,a,b,c,d\n" + each_line("cat,{}"),
    "y": "a,b,c,d,y\n" + each_line("{},{odd}"),
    "pandas index": ",a,b,c,d\n" + each_line("{odd}7,{}"),
    "pandas names": "0,1,2,3\n" + CLEAN,
    "pandas names and index": ",0,1,2,3\n" + each_line("{i},{}"),
    "pandas names and label": "0,1,2,3,label\n" + each_line("{},{odd}"),
    "R": '"a","b","c","d"\n'
    + "".join(f'"{i + 1}",{row}\n' for i, row in enumerate(CLEAN.split())),
    "id among the others": "a,b,c,d,id\n" + each_line("{},{i}"),
    "notes": "a,b,c,d,notes,label\n" + each_line("{},fine,1"),
    "id and time": "ID,time,a,b,c,d\n" + each_line("1{i},12:0{i},{}"),
}


@pytest.mark.parametrize("name", VARIATIONS)
def test_a_variation_reads_as_the_clean_file(echo, write, name):
    echo.check(write(VARIATIONS[name]), {"x": X})


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (each_line("{odd},{}"), "--label-column first"),
        (each_line("{},cat"), "--label-column 5"),
        (
            "a,b,c,d,Kind,e\n" + each_line("{},1,2"),
            "--label-column kind --ignore-columns e",
        ),
        (each_line("9,{},9"), "--ignore-columns 1,last"),
        (HEADED, "--label-column kind"),
        ("400,410,420,430\n" + CLEAN, "--header yes"),
        (GERMAN, "--separator semicolon --decimal comma"),
    ],
)
def test_options(echo, write, text, options):
    echo.check(write(text), {"x": X}, *options.split())


def test_later_tables_feed_the_columns_that_calibration_read(write, tmp_path):
    echo = Echo({"x": [1, 2, 2]}, tmp_path, "--calib", write(HEADED))
    backwards = "".join(
        ",".join(row.split(",")[::-1]) + ",9\n" for row in HEADED.split()
    )
    echo.check(write(backwards), {"x": X}, "--header", "yes")
    assert "a column 'd'" in echo.refuse(write("a,b,c,e\n" + CLEAN))

    (calib := tmp_path / "calib.csv").write_text(HEADED)
    data = ("--calib", calib, "--eval", write(backwards.replace(",9", ",e", 1)))
    build = quantize(echo.model, tmp_path / "both", *data)
    assert build.report["comparison"]["data"] == "calibration"


def test_a_guess_is_told(echo, write):
    echo.check(write(each_line("{},cat")), {"x": X}, warning="column 5 has no numbers")
    echo.check(
        write(each_line("{i},{}")), {"x": X}, warning="column 1 numbers the rows"
    )
    path, ramp = write("0,1,2,3\n4,5,6,7\n"), np.arange(8).reshape(2, 2, 2)
    assert "line 1 may be a sample or a header" in echo.refuse(path)
    echo.check(path, {"x": ramp}, "--header", "no")
    echo.check(path, {"x": ramp[1]}, "--header", "yes")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADED.replace("7,", "seven,"), "line 3, column 2 ('b'): 'seven' is not a"),
        (
            HEADED.replace("7,", ",").replace("\n", "\r\n\r\n"),
            "line 5, column 2 ('b'): the cell is empty",
        ),
        (CLEAN.replace("0.5", "O.5"), "line 1, column 1: 'O.5' is not a number"),
        (CLEAN.replace("0.5", ""), "line 1, column 1: the cell is empty"),
        ("a,b,c,d\nNA,NA,NA,NA\n" + CLEAN, "line 2, column 1 ('a'): 'NA' is not"),
        ("1,2\n" + CLEAN, "line 1, column 3: the cell is empty"),
        (CLEAN + "1,2,3,4,5\n", "line 5 has 5 columns, but the table has 4"),
        (CLEAN + '1,"2,3,4\n', "line 5, column 2: a quote is never closed"),
        (CLEAN.replace("9.75", "1e39"), "line 3, column 1: float32 cannot hold '1e39'"),
        (GERMAN.replace("9,75", "9.75"), "line 4, column 1 ('a'): '9.75' has another"),
        ("1;2;3;4\n5;1.234;7;8\n", "line 2, column 2: '1.234' may have decimals or"),
        ("1\t2\t3\t1.234\n", "line 1, column 4: '1.234' may have decimals or"),
        (each_line("{},{odd}"), "5 columns of data, but input 'x' of shape (1, 2, 2)"),
        ("a,b,c,label\n" + CLEAN, "column 4 ('label') is the labels"),
        ("a,b,c,d,label,class\n" + each_line("{},1,2"), "may each hold the labels"),
        ("id,a,b,c,d\n" + each_line("{i},{}") + "Total,1,2,3,4\n", "line 6, column 1"),
        ("1\n2\n3\n4\n", "each sample must be one row"),
        ("a,b,c,d\n", "no rows of numbers"),
        (b"\x1f\x8b\x08\0", "nor a table as text"),
        (CLEAN.encode("utf-16-le"), "such as CSV in UTF-8"),
        (CLEAN.encode("utf-16")[:-1], "its text is damaged"),
    ],
)
def test_what_is_unclear_is_refused_by_place(echo, write, text, message):
    assert message in echo.refuse(write(text))


def test_a_header_and_a_comment_are_no_table(echo, write):
    assert "no rows of numbers" in echo.refuse(write("a 3 b\n# 0\n"), "--header", "yes")


def test_the_decimal_mark_settles_thousands(echo, write):
    path = write("1;2;3;1.234\n")
    for mark, last in {"point": 1.234, "comma": 1234}.items():
        expected = np.array([[1, 2], [3, last]], np.float32)
        echo.check(path, {"x": expected}, "--decimal", mark)


def test_text_may_span_the_blocks_that_are_read(echo, write):
    text = "name,a,b,c,d\r\n" + each_line("\U0001f600" * 99 + ",{}\r") * 400
    for padding in range(2):
        path = write((" " * padding + text).encode("utf-16"))
        echo.check(path, {"x": np.tile(X, (400, 1, 1))})


def test_several_inputs_go_by_name_or_in_order(write, tmp_path):
    echo = Echo({"ids": (np.int64, [1, 2]), "age": [1, 1]}, tmp_path)
    big = 2**60 + 1
    expected = {"ids": np.array([[big, 2], [3, 4]]), "age": np.array([0.5, 7])}
    echo.check(write(f"{big},2,0.5\n3,4.0,7\n"), expected)
    echo.check(write(f"age,z,ids_0,ids_1\n0.5,9,{big},2\n7,9,3,4\n"), expected)
    echo.check(write(f"IDS_1,Age,IDS_0\n2,0.5,{big}\n4,7,3\n"), expected)
    assert "0 columns for input 'ids'" in echo.refuse(write("age,a,b\n1,2,3\n"))
    assert "int64 cannot hold '2.5'" in echo.refuse(write("1,2.5,3\n"))


def test_a_row_fixes_one_open_size(write, tmp_path):
    path = write(VARIATIONS["label last"])
    echo = Echo({"x": ["batch", "steps", 2]}, tmp_path, "--calib", path)
    assert echo.read(path)["x"].shape == (4, 1, 2, 2)
    model = save_echo_model({"x": ["batch", "h", "w"]}, tmp_path / "open.onnx")
    assert "--shape" in refusal(model, "--calib", path, "-o", tmp_path / "o")
