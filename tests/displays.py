"""A virtual screen, and Monado as an OpenXR runtime with a simulated headset."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.rigs import eventually

MONADO = Path(__file__).resolve().parents[1] / ".monado"
SCREEN = 1280, 800


@contextmanager
def running(*line, **options):
    with subprocess.Popen(line, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(10)
            finally:
                process.kill()


class Display:
    def __init__(self, number, folder):
        self.env, self.folder = os.environ | {"DISPLAY": f":{number}"}, folder

    def do(self, *words):
        return subprocess.check_output(["xdotool", *map(str, words)], env=self.env, text=True, timeout=90)

    def focus(self, title):
        window = self.do("search", "--sync", "--onlyvisible", "--name", f"^{title}$").split()[0]
        self.do("windowfocus", window)
        return window

    def picture(self):
        pixels = np.fromfile(self.folder / "Xvfb_screen0", np.uint8)[-4 * SCREEN[0] * SCREEN[1] :]
        return cv2.cvtColor(pixels.reshape(SCREEN[1], SCREEN[0], 4), cv2.COLOR_BGRA2RGB)


@contextmanager
def virtual_display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("Xvfb and xdotool are not installed")
    screen = "-screen", "0", "{}x{}x24".format(*SCREEN)
    with (
        tempfile.TemporaryDirectory() as folder,
        running(
            "Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-fbdir", folder, *screen, stdout=subprocess.PIPE
        ) as server,
    ):
        yield Display(int(server.stdout.readline()), Path(folder))


@contextmanager
def monado(display, **settings):
    """Yield a command that runs Python as a client, and its environment. Both ends need Monado's newer glibc."""
    if not MONADO.is_dir():
        pytest.skip("Monado is not unpacked: run .ci/monado")
    libraries = MONADO / "usr/lib/x86_64-linux-gnu"
    path = [libraries, *(libraries / name for name in ("pulseaudio", "blas", "lapack")), MONADO / "usr/lib"]
    path += [sysconfig.get_config_var("LIBDIR"), "/usr/lib/x86_64-linux-gnu"]
    loader = libraries / "ld-linux-x86-64.so.2", "--library-path", ":".join(map(str, path))
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        env = display.env | {
            "XDG_RUNTIME_DIR": folder,
            "XDG_CONFIG_HOME": folder,
            "XR_RUNTIME_JSON": str(MONADO / "usr/share/openxr/1/openxr_monado.json"),
            "VK_ICD_FILENAMES": str(MONADO / "usr/share/vulkan/icd.d/lvp_icd.json"),
            "XRT_COMPOSITOR_SCALE_PERCENTAGE": "50",
            **dict.fromkeys(("XRT_NO_STDIN", "SIMULATED_ENABLE", "XRT_COMPOSITOR_FORCE_XCB"), "1"),
            **settings,
        }
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with running(*loader, MONADO / "usr/bin/monado-service", env=env, **quiet):
            eventually(Path(folder, "monado_comp_ipc").exists)
            yield (*loader, sys.executable), env
