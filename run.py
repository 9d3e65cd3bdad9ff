"""Run salbridge from a checkout: `python run.py demo`, `python run.py test`, or any salbridge command.

Makes .venv on first use, and installs only what the command needs.
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EXTRAS = {"demo": {"train"}, "train": {"train"}, "crossval": {"train"}, "test": {"train", "test"}}
FOR_WORD = {
    "track": "xr",
    "doctor": "xr",
    "--headset": "xr",
    "--desktop": "xr",
    "--video": "video",
    "mp4": "video",
    "rerun": "rerun",
}


def install(extras: "set[str]") -> None:
    stamp = VENV / "salbridge-installed.txt"
    state = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    installed = set(stamp.read_text().split()) if stamp.exists() and PYTHON.exists() else set()
    if state in installed and extras <= installed:
        return
    print(f"Installing into {VENV}. This happens once, and can take a few minutes.", file=sys.stderr)
    if not installed:
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    target = f".[{','.join(sorted(extras))}]" if extras else "."
    if subprocess.call([PYTHON, "-m", "pip", "install", "--editable", target], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed; pip says why above. Mend that, and run this again.")
    stamp.write_text(" ".join({state} | extras | (installed if state in installed else set())))


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("salbridge needs Python 3.11 or newer. Get it from python.org.")
    command = arguments[0] if arguments else ""
    install(EXTRAS.get(command, set()) | {FOR_WORD[word] for word in arguments if word in FOR_WORD})
    if command == "test":
        os.chdir(ROOT)
    line = [str(PYTHON), "-m", *(["pytest", *arguments[1:]] if command == "test" else ["salbridge", *arguments])]
    if os.name != "nt":
        os.execv(PYTHON, line)
    signal.signal(
        signal.SIGINT, lambda *_: None
    )  # Ctrl-C reaches the child too, which must be left to finish its files
    return subprocess.call(line)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
