"""Execute the notebooks that the site shows, in a copy, so that the committed figures stay."""

import os
import shutil
from concurrent.futures import ProcessPoolExecutor

from driftmix_study.pipeline.project import COMPLETE_ONLY, cache_folder, root
from driftmix_study.pipeline.separate_folder import lay_out
from driftmix_study.pipeline.stage import run_stage


def main() -> None:
    source, copy = root(), cache_folder() / "report"
    shutil.rmtree(copy, ignore_errors=True)
    lay_out(source, copy, preview=False)
    for name in ["data/generated", "figures"]:
        shutil.copytree(source / name, copy / name)
    walkthroughs = sorted(path.stem for path in source.glob("notebooks/walkthrough_*.ipynb"))
    os.environ[COMPLETE_ONLY] = "1"
    os.chdir(copy)
    with ProcessPoolExecutor() as pool:
        list(pool.map(run_stage, ["stream_figures", "selection_figures", *walkthroughs]))


if __name__ == "__main__":
    main()
