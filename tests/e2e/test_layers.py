"""The build refuses an include that goes against the order of folders and rooms."""

import pytest
from harness import ROOT, execute


def check(root, source, header, status):
    (root / source).parent.mkdir(parents=True, exist_ok=True)
    (root / source).write_text(f'#include "{header}"\n')
    script = ROOT / "cmake/CheckLayers.cmake"
    result = execute("cmake", f"-DROOT={root}", "-P", script, status=status)
    return " ".join(result.stderr.split())


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("codegen/Target/File.h", "dialect/NN/IR/NNOps.h"),
        ("driver/Commands/File.h", "driver/Options/Options.h"),
        ("driver/Folder/Deeper/File.h", "driver/Folder/Files.h"),
        ("execution/Emulator/File.h", "execution/Host/Executable.h"),
        ("report/Html/File.h", "report/Text.h"),
    ],
)
def test_an_include_in_order(source, header, tmp_path):
    assert check(tmp_path, source, header, status=0) == ""


@pytest.mark.parametrize(
    ("source", "header", "order"),
    [
        ("codegen/Target/File.h", "quantizer/Plan/Plan.h", "folders"),
        ("dialect/NN/File.h", "report/Text.h", "folders"),
        ("support/File.h", "posit/Format.h", "folders"),
        ("importer/File.h", "../driver/Options/Options.h", "folders"),
        ("python/bindings/File.h", "tools/check-posit/Tally.h", "folders"),
        ("tools/posit-opt/File.h", "python/bindings/Bindings.h", "folders"),
        ("driver/Options/File.h", "driver/Commands/Commands.h", "rooms"),
        ("execution/Host/File.cpp", "execution/Emulator/Image.h", "rooms"),
        ("report/File.h", "report/Html/Page.h", "rooms"),
    ],
)
def test_an_include_out_of_order(source, header, order, tmp_path):
    message = check(tmp_path, source, header, status=1)
    assert f'{source} breaks the order of the {order}: #include "{header}"' in message


@pytest.mark.parametrize("source", ["driver/File.h", "driver/Unlisted/File.h"])
def test_a_file_in_no_room(source, tmp_path):
    message = check(tmp_path, source, "support/Advance.h", status=1)
    assert f"{source} is in none of the rooms" in message
