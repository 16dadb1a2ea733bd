"""Models: the GGUF engine, model servers, the catalog and its downloads."""

import os

# Read when llama.cpp loads. By default a waiting thread spins for milliseconds, on a core that a late one needs.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
