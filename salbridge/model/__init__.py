"""Context-SalNET, its training, and the online predictor."""

import os

# Unless this is set before it loads, ONNX Runtime stores a device id and reports its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
