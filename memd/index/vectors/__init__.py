"""Search by meaning: a small local model, the vectors that it gives, and their upkeep."""

import os

# Both libraries read these once, when they are first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reports to Microsoft by default
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the products here are too small to share out
