"""Optional dependencies."""

from importlib.util import find_spec

from salbridge.errors import SalbridgeError


def require(purpose: str, extra: str, *modules: str) -> None:
    if missing := [name for name in modules if not find_spec(name)]:
        raise SalbridgeError(
            f'{purpose} needs {", ".join(missing)}. Install with: python -m pip install "salbridge[{extra}]"'
        )


def require_display(purpose: str) -> None:
    require(purpose, "xr", "xr", "glfw", "pyvips")


def require_training() -> None:
    require("Training", "train", "torch", "timm", "safetensors", "onnx", "onnxscript", "scipy")
