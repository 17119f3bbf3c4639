# A stage lists exactly the source files that its notebook imports; tests/test_pipeline.py checks it.

stages:
  fetch:
    cmd: python -m driftmix.pipeline.stage fetch
    always_changed: true
    deps:
      - notebooks/fetch.ipynb
      - requirements.txt
      - src/driftmix/pipeline/datasets.csv
      - src/driftmix/pipeline/datasets.py
      - src/driftmix/pipeline/project.py
      - src/driftmix/pipeline/stage.py
    outs:
      - data/raw/streams

  stream_comparison:
    cmd: python -m driftmix.pipeline.stage stream_comparison
    params: [stream_protocol, stream_methods, stream_ablation]
    deps:
      - notebooks/stream_comparison.ipynb
      - requirements.txt
      - data/raw/streams
      - src/driftmix/arrays.py
      - src/driftmix/classifier.py
      - src/driftmix/compiling.py
      - src/driftmix/parameters.py
      - src/driftmix/pipeline/datasets.py
      - src/driftmix/pipeline/project.py
      - src/driftmix/pipeline/runs.py
      - src/driftmix/pipeline/stage.py
      - src/driftmix/sources.py
      - src/driftmix/streams/base.py
      - src/driftmix/streams/baselines.py
      - src/driftmix/streams/detectors.py
      - src/driftmix/streams/dynse.py
      - src/driftmix/streams/evaluation.py
      - src/driftmix/streams/gaussians.py
      - src/driftmix/streams/generators.py
      - src/driftmix/streams/gmmvrd.py
      - src/driftmix/streams/igmmcd.py
      - src/driftmix/streams/kernels
      - src/driftmix/streams/study/descriptions.py
      - src/driftmix/streams/study/experiments.py
      - src/driftmix/streams/study/files.py
      - src/driftmix/streams/study/snapshots.py
      - src/driftmix/streams/study/trials.py
      - src/driftmix/validation.py
    outs:
      - data/generated/stream_comparison

  stream_grids:
    cmd: python -m driftmix.pipeline.stage stream_grids
    params: [stream_protocol, stream_methods, stream_grids, stream_grid_warmup]
    deps:
      - notebooks/stream_grids.ipynb
      - requirements.txt
      - src/driftmix/arrays.py
      - src/driftmix/classifier.py
      - src/driftmix/compiling.py
      - src/driftmix/parameters.py
      - src/driftmix/pipeline/project.py
      - src/driftmix/pipeline/runs.py
      - src/driftmix/pipeline/stage.py
      - src/driftmix/sources.py
      - src/driftmix/streams/base.py
      - src/driftmix/streams/baselines.py
      - src/driftmix/streams/detectors.py
      - src/driftmix/streams/dynse.py
      - src/driftmix/streams/evaluation.py
      - src/driftmix/streams/gaussians.py
      - src/driftmix/streams/generators.py
      - src/driftmix/streams/gmmvrd.py
      - src/driftmix/streams/igmmcd.py
      - src/driftmix/streams/kernels
      - src/driftmix/streams/study/experiments.py
      - src/driftmix/streams/study/trials.py
      - src/driftmix/validation.py
    outs:
      - data/generated/stream_grids

  stream_figures:
    cmd: python -m driftmix.pipeline.stage stream_figures
    params: [style, stream_methods]
    deps:
      - notebooks/stream_figures.ipynb
      - requirements.txt
      - data/generated/stream_comparison
      - data/generated/stream_grids
      - benchmarks/streams.csv
      - analysis/templates/streams.md
      - src/driftmix/streams/study/published.yaml
      - src/driftmix/arrays.py
      - src/driftmix/drawing
      - src/driftmix/parameters.py
      - src/driftmix/pipeline/project.py
      - src/driftmix/pipeline/publishing.py
      - src/driftmix/pipeline/stage.py
      - src/driftmix/pipeline/verdicts.py
      - src/driftmix/ranking.py
      - src/driftmix/streams/plots.py
      - src/driftmix/streams/study/claims.py
      - src/driftmix/streams/study/diagrams.py
      - src/driftmix/streams/study/figures.py
      - src/driftmix/streams/study/results.py
      - src/driftmix/streams/study/tables.py
    outs:
      - figures/streams: { cache: false, persist: true }
      - analysis/streams.md: { cache: false, persist: true }

  selection_simulation:
    cmd: python -m driftmix.pipeline.stage selection_simulation
    params: [selection_design, selection_protocol]
    deps:
      - notebooks/selection_simulation.ipynb
      - requirements.txt
      - src/driftmix/arrays.py
      - src/driftmix/compiling.py
      - src/driftmix/parameters.py
      - src/driftmix/pipeline/project.py
      - src/driftmix/pipeline/runs.py
      - src/driftmix/pipeline/stage.py
      - src/driftmix/selection/columns.py
      - src/driftmix/selection/fitting.py
      - src/driftmix/selection/generators.py
      - src/driftmix/selection/holdout.py
      - src/driftmix/selection/kernels
      - src/driftmix/selection/search.py
      - src/driftmix/selection/study/settings.py
      - src/driftmix/selection/study/trials.py
      - src/driftmix/sources.py
      - src/driftmix/validation.py
    outs:
      - data/generated/selection_simulation

  selection_models:
    cmd: python -m driftmix.pipeline.stage selection_models
    deps:
      - notebooks/selection_models.ipynb
      - requirements.txt
      - data/generated/selection_simulation
      - src/driftmix/pipeline/project.py
      - src/driftmix/pipeline/runs.py
      - src/driftmix/pipeline/stage.py
      - src/driftmix/selection/study/mixed_models.py
      - src/driftmix/sources.py
    outs:
      - data/generated/selection_models

  selection_figures:
    cmd: python -m driftmix.pipeline.stage selection_figures
    params: [style, selection_design, selection_protocol]
    deps:
      - notebooks/selection_figures.ipynb
      - requirements.txt
      - data/generated/selection_simulation
      - data/generated/selection_models
      - benchmarks/selection.csv
      - analysis/templates/selection.md
      - src/driftmix/selection/study/published.yaml
      - src/driftmix/arrays.py
      - src/driftmix/drawing/style.py
      - src/driftmix/parameters.py
      - src/driftmix/pipeline/project.py
      - src/driftmix/pipeline/publishing.py
      - src/driftmix/pipeline/stage.py
      - src/driftmix/pipeline/verdicts.py
      - src/driftmix/selection/generators.py
      - src/driftmix/selection/study/claims.py
      - src/driftmix/selection/study/figures.py
      - src/driftmix/selection/study/results.py
      - src/driftmix/selection/study/tables.py
    outs:
      - figures/selection: { cache: false, persist: true }
      - analysis/selection.md: { cache: false, persist: true }
