"""Wrong usage of the options for budgets, overrides and calibration."""

import pytest
from harness import refusal


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--max-drop 1", "--max-drop needs --calib"),
        ("--min-sqnr 30 --eval e.npz", "--min-sqnr needs --calib"),
        ("--max-drop 1 --plan p.json", "needs --eval or --calib"),
        ("--max-drop -1", "from 0 to 100"),
        ("--max-drop 1%", "from 0 to 100"),
        ("--min-sqnr nan", "a number of dB"),
        ("--max-flash 12Q", "a number of bytes"),
        ("--max-flash 1.5", "a number of bytes"),
        ("--max-ram -4", "a number of bytes"),
        ("--max-ram 99999999999G", "a number of bytes"),
        ("--override conv1", "expected PATTERN=F"),
        ("--override =16", "expected PATTERN=F"),
        ("--override a=b=int8", "'int8' is not a format"),
        ("--scales odd", "any, pow2 or none"),
        ("--without shifts,luck", "unknown technique 'luck'"),
        ("--plan p.json --override a=16", "excludes"),
        ("--plan p.json --scales pow2", "excludes"),
        ("--plan p.json --without shifts", "excludes"),
    ],
)
def test_wrong_usage(options, message):
    assert message in refusal("absent.onnx", *options.split(), status=2)
