"""The build refuses an include that goes against the order of the folders."""

import pytest
from harness import ROOT, execute


@pytest.mark.parametrize(
    ("folder", "header", "status"),
    [
        ("codegen", "dialect/NN/IR/NNOps.h", 0),
        ("codegen", "quantizer/Plan/Plan.h", 1),
        ("dialect", "report/Text.h", 1),
        ("support", "posit/Format.h", 1),
        ("importer", "../driver/Driver.h", 1),
    ],
)
def test_an_include(folder, header, status, tmp_path):
    (tmp_path / folder / "Part").mkdir(parents=True)
    (tmp_path / folder / "Part/File.h").write_text(f'#include "{header}"\n')
    script = ROOT / "cmake/CheckLayers.cmake"
    result = execute("cmake", f"-DROOT={tmp_path}", "-P", script, status=status)
    assert (header in result.stderr) == bool(status)
