import re
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.rigs import refusal, salbridge

ROOT = Path(__file__).resolve().parents[2]


def test_help_names_every_command_without_loading_the_heavy_libraries():
    text = salbridge("--help")
    listed = re.findall(r"^  ([a-z]+)  ", text, re.MULTILINE)
    assert " ".join(listed) == (
        "demo serve simulate track replay keys relay check doctor template withdraw "
        "inspect import export analyse dataset train predict "
        "evaluate crossval walk gaps"
    )
    script = "import sys, salbridge.cli.main; print({'numpy', 'zmq', 'cv2', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_serve_says_what_is_wrong_with_its_address_or_folder(bridge, tmp_path):
    assert "--listen" in refusal("serve", "--listen", bridge.address, "--no-record")
    assert "not an address" in refusal("serve", "--listen", "5555", "--no-record")
    (tmp_path / "file").write_text("")
    assert "Cannot record into" in refusal("serve", "--listen", "127.0.0.1:*", "--record", tmp_path / "file")


def test_a_missing_file_is_named(tmp_path):
    assert "gone.csv" in refusal("import", tmp_path / "gone.csv", "--out", tmp_path / "out")


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info" not in name}
    source = (path for path in (ROOT / "salbridge").rglob("*") if path.is_file() and path.suffix != ".pyc")
    assert packed == {path.relative_to(ROOT).as_posix() for path in source}
