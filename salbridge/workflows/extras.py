"""Optional dependencies."""

from importlib.util import find_spec

from salbridge.errors import SalbridgeError


def require_training() -> None:
    if missing := [name for name in ("torch", "timm", "safetensors", "onnx", "onnxscript") if not find_spec(name)]:
        raise SalbridgeError(
            f'Training needs {", ".join(missing)}. Install with: python -m pip install "salbridge[train]"'
        )
