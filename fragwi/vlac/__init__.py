"""The preset `vlac`, which compares two hands letter by letter."""

import os

# ONNX Runtime and the hub's client report on their use unless told not to, and they read this once,
# as they load. Here it is set before any module of ours can import them, in a worker as well.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
