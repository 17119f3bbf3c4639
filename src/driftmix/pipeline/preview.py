"""Runs the pipeline at a small scale in `preview/`: `python -m driftmix.pipeline.preview`."""

import sys

from driftmix.pipeline.copies import lay_out, run_pipeline
from driftmix.pipeline.project import cache_folder, root

if __name__ == "__main__":
    lay_out(root(), root() / "preview", preview=True)
    sys.exit(run_pipeline(root() / "preview", root(), DRIFTMIX_CACHE=str(cache_folder())))
