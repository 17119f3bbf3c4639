# A stage lists exactly the source files that its notebook imports; tests/test_pipeline.py checks it.

stages:
  fetch:
    cmd: python -m driftmix.pipeline.stage fetch
    always_changed: true
    deps:
      - notebooks/fetch.ipynb
      - requirements.txt
      - src/driftmix/pipeline/datasets.csv
      - src/driftmix/arrays.py
      - src/driftmix/atomic.py
      - src/driftmix/classifier.py
      - src/driftmix/compiling.py
      - src/driftmix/custom/entries.py
      - src/driftmix/custom/preparing.py
      - src/driftmix/custom/selection.py
      - src/driftmix/custom/stream_methods.py
      - src/driftmix/custom/streams.py
      - src/driftmix/custom/table_methods.py
      - src/driftmix/drawing/style.py
      - src/driftmix/parameters.py
      - src/driftmix/pipeline/checks.py
      - src/driftmix/pipeline/datasets.py
      - src/driftmix/pipeline/project.py
      - src/driftmix/pipeline/runs.py
      - src/driftmix/pipeline/stage.py
      - src/driftmix/selection/columns.py
      - src/driftmix/selection/contaminated.py
      - src/driftmix/selection/contest/experiments.py
      - src/driftmix/selection/contest/files.py
      - src/driftmix/selection/contest/peers.py
      - src/driftmix/selection/contest/results.py
      - src/driftmix/selection/fitting.py
      - src/driftmix/selection/generators.py
      - src/driftmix/selection/headlong
      - src/driftmix/selection/holdout.py
      - src/driftmix/selection/kernels
      - src/driftmix/selection/misfits.py
      - src/driftmix/selection/redundancy.py
      - src/driftmix/selection/search.py
      - src/driftmix/selection/study/settings.py
      - src/driftmix/selection/study/trials.py
      - src/driftmix/sources.py
      - src/driftmix/streams/base.py
      - src/driftmix/streams/baselines.py
      - src/driftmix/streams/changes.py
      - src/driftmix/streams/contest/cases.py
      - src/driftmix/streams/contest/experiments.py
      - src/driftmix/streams/detectors.py
      - src/driftmix/streams/driftmixture
      - src/driftmix/streams/dynse.py
      - src/driftmix/streams/evaluation.py
      - src/driftmix/streams/events.py
      - src/driftmix/streams/wrappers.py
      - src/driftmix/streams/gaussians.py
      - src/driftmix/streams/generators.py
      - src/driftmix/streams/gmmvrd.py
      - src/driftmix/streams/igmmcd.py
      - src/driftmix/streams/kernels
      - src/driftmix/streams/monitored.py
      - src/driftmix/streams/ogmmfvrd.py
      - src/driftmix/streams/stress.py
      - src/driftmix/streams/study/experiments.py
      - src/driftmix/streams/study/files.py
      - src/driftmix/streams/study/trials.py
      - src/driftmix/tables
      - src/driftmix/validation.py
    outs: # other people's files stay out of DVC's cache, so that `dvc push` cannot pass them on
      - data/raw/streams: { cache: false }
      - data/raw/further: { cache: false }
      - data/raw/tables: { cache: false }

  stream_comparison:
    cmd: python -m driftmix.pipeline.stage stream_comparison
    params: [stream_protocol, stream_methods, stream_ablation]
    deps:
      - notebooks/stream_comparison.ipynb
      - requirements.txt
      - data/raw/streams
      - src/driftmix/arrays.py
      - src/driftmix/atomic.py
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
      - src/driftmix/streams/events.py
      - src/driftmix/streams/gaussians.py
      - src/driftmix/streams/generators.py
      - src/driftmix/streams/gmmvrd.py
      - src/driftmix/streams/igmmcd.py
      - src/driftmix/streams/kernels/dynse.py
      - src/driftmix/streams/kernels/gmmvrd.py
      - src/driftmix/streams/kernels/hashing.py
      - src/driftmix/streams/kernels/igmmcd.py
      - src/driftmix/streams/kernels/mixture.py
      - src/driftmix/streams/kernels/naive_bayes.py
      - src/driftmix/streams/kernels/neighbours.py
      - src/driftmix/streams/kernels/rows.py
      - src/driftmix/streams/kernels/training.py
      - src/driftmix/streams/monitored.py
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
      - src/driftmix/atomic.py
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
      - src/driftmix/streams/events.py
      - src/driftmix/streams/gaussians.py
      - src/driftmix/streams/generators.py
      - src/driftmix/streams/gmmvrd.py
      - src/driftmix/streams/igmmcd.py
      - src/driftmix/streams/kernels/dynse.py
      - src/driftmix/streams/kernels/gmmvrd.py
      - src/driftmix/streams/kernels/hashing.py
      - src/driftmix/streams/kernels/igmmcd.py
      - src/driftmix/streams/kernels/mixture.py
      - src/driftmix/streams/kernels/naive_bayes.py
      - src/driftmix/streams/kernels/neighbours.py
      - src/driftmix/streams/kernels/rows.py
      - src/driftmix/streams/kernels/training.py
      - src/driftmix/streams/monitored.py
      - src/driftmix/streams/study/experiments.py
      - src/driftmix/streams/study/trials.py
      - src/driftmix/validation.py
    outs:
      - data/generated/stream_grids

  stream_follow_up:
    cmd: python -m driftmix.pipeline.stage stream_follow_up
    params: [stream_protocol, stream_methods, stream_detectors, follow_up_windows]
    deps:
      - notebooks/stream_follow_up.ipynb
      - requirements.txt
      - data/raw/streams
      - src/driftmix/arrays.py
      - src/driftmix/atomic.py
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
      - src/driftmix/streams/contest/follow_up.py
      - src/driftmix/streams/detectors.py
      - src/driftmix/streams/dynse.py
      - src/driftmix/streams/evaluation.py
      - src/driftmix/streams/events.py
      - src/driftmix/streams/gaussians.py
      - src/driftmix/streams/generators.py
      - src/driftmix/streams/gmmvrd.py
      - src/driftmix/streams/igmmcd.py
      - src/driftmix/streams/kernels
      - src/driftmix/streams/monitored.py
      - src/driftmix/streams/ogmmfvrd.py
      - src/driftmix/streams/study/experiments.py
      - src/driftmix/streams/study/files.py
      - src/driftmix/streams/study/trials.py
      - src/driftmix/validation.py
    outs:
      - data/generated/stream_follow_up

  stream_contest:
    cmd: python -m driftmix.pipeline.stage stream_contest
    params: [contest]
    deps:
      - notebooks/stream_contest.ipynb
      - requirements.txt
      - data/raw/streams
      - data/raw/further
      - src/driftmix/arrays.py
      - src/driftmix/atomic.py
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
      - src/driftmix/streams/changes.py
      - src/driftmix/streams/contest/cases.py
      - src/driftmix/streams/contest/experiments.py
      - src/driftmix/streams/detectors.py
      - src/driftmix/streams/driftmixture
      - src/driftmix/streams/dynse.py
      - src/driftmix/streams/evaluation.py
      - src/driftmix/streams/events.py
      - src/driftmix/streams/gaussians.py
      - src/driftmix/streams/generators.py
      - src/driftmix/streams/gmmvrd.py
      - src/driftmix/streams/igmmcd.py
      - src/driftmix/streams/kernels
      - src/driftmix/streams/monitored.py
      - src/driftmix/streams/ogmmfvrd.py
      - src/driftmix/streams/stress.py
      - src/driftmix/streams/study/files.py
      - src/driftmix/validation.py
    outs:
      - data/generated/stream_contest

  stream_figures:
    cmd: python -m driftmix.pipeline.stage stream_figures
    params: [style, stream_methods]
    deps:
      - notebooks/stream_figures.ipynb
      - requirements.txt
      - data/generated/stream_follow_up
      - data/generated/stream_contest
      - benchmarks/peers.csv
      - analysis/templates/driftmixture.md
      - data/generated/stream_comparison
      - data/generated/stream_grids
      - benchmarks/streams.csv
      - benchmarks/complexity.csv
      - benchmarks/endurance.csv
      - benchmarks/first_fit.csv
      - benchmarks/one_row.csv
      - analysis/templates/cost.md
      - analysis/templates/streams.md
      - src/driftmix/streams/study/published.yaml
      - src/driftmix/arrays.py
      - src/driftmix/atomic.py
      - src/driftmix/classifier.py
      - src/driftmix/compiling.py
      - src/driftmix/drawing
      - src/driftmix/parameters.py
      - src/driftmix/pipeline/datasets.py
      - src/driftmix/pipeline/markup.py
      - src/driftmix/pipeline/project.py
      - src/driftmix/pipeline/publishing.py
      - src/driftmix/pipeline/stage.py
      - src/driftmix/pipeline/verdicts.py
      - src/driftmix/ranking.py
      - src/driftmix/sources.py
      - src/driftmix/streams/base.py
      - src/driftmix/streams/changes.py
      - src/driftmix/streams/contest/cases.py
      - src/driftmix/streams/contest/cost.py
      - src/driftmix/streams/contest/figures.py
      - src/driftmix/streams/contest/results.py
      - src/driftmix/streams/contest/tables.py
      - src/driftmix/streams/contest/targets.py
      - src/driftmix/streams/evaluation.py
      - src/driftmix/streams/events.py
      - src/driftmix/streams/generators.py
      - src/driftmix/streams/kernels/rows.py
      - src/driftmix/streams/plots.py
      - src/driftmix/streams/stress.py
      - src/driftmix/streams/study/claims.py
      - src/driftmix/streams/study/diagrams.py
      - src/driftmix/streams/study/figures.py
      - src/driftmix/streams/study/files.py
      - src/driftmix/streams/study/results.py
      - src/driftmix/streams/study/tables.py
      - src/driftmix/validation.py
    outs:
      - figures/streams: { cache: false, persist: true }
      - analysis/streams.md: { cache: false, persist: true }
      - analysis/driftmixture.md: { cache: false, persist: true }
      - analysis/cost.md: { cache: false, persist: true }

  selection_simulation:
    cmd: python -m driftmix.pipeline.stage selection_simulation
    params: [selection_design, selection_protocol]
    deps:
      - notebooks/selection_simulation.ipynb
      - requirements.txt
      - src/driftmix/arrays.py
      - src/driftmix/atomic.py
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
      - src/driftmix/atomic.py
      - src/driftmix/pipeline/project.py
      - src/driftmix/pipeline/runs.py
      - src/driftmix/pipeline/stage.py
      - src/driftmix/selection/study/mixed_models.py
      - src/driftmix/sources.py
    outs:
      - data/generated/selection_models

  selection_contest:
    cmd: python -m driftmix.pipeline.stage selection_contest
    params: [selection_contest]
    deps:
      - notebooks/selection_contest.ipynb
      - requirements.txt
      - data/raw/tables
      - src/driftmix/arrays.py
      - src/driftmix/atomic.py
      - src/driftmix/classifier.py
      - src/driftmix/compiling.py
      - src/driftmix/parameters.py
      - src/driftmix/pipeline/datasets.py
      - src/driftmix/pipeline/project.py
      - src/driftmix/pipeline/runs.py
      - src/driftmix/pipeline/stage.py
      - src/driftmix/selection/columns.py
      - src/driftmix/selection/contaminated.py
      - src/driftmix/selection/contest/experiments.py
      - src/driftmix/selection/contest/files.py
      - src/driftmix/selection/contest/peers.py
      - src/driftmix/selection/contest/results.py
      - src/driftmix/selection/fitting.py
      - src/driftmix/selection/generators.py
      - src/driftmix/selection/headlong
      - src/driftmix/selection/holdout.py
      - src/driftmix/selection/kernels
      - src/driftmix/selection/misfits.py
      - src/driftmix/selection/redundancy.py
      - src/driftmix/selection/search.py
      - src/driftmix/sources.py
      - src/driftmix/validation.py
    outs:
      - data/generated/selection_contest

  selection_figures:
    cmd: python -m driftmix.pipeline.stage selection_figures
    params: [style, selection_design, selection_protocol]
    deps:
      - notebooks/selection_figures.ipynb
      - requirements.txt
      - data/generated/selection_contest
      - benchmarks/headlong.csv
      - analysis/templates/headlong.md
      - data/generated/selection_simulation
      - data/generated/selection_models
      - benchmarks/selection.csv
      - analysis/templates/selection.md
      - src/driftmix/selection/study/published.yaml
      - src/driftmix/arrays.py
      - src/driftmix/atomic.py
      - src/driftmix/drawing/style.py
      - src/driftmix/parameters.py
      - src/driftmix/pipeline/markup.py
      - src/driftmix/pipeline/project.py
      - src/driftmix/pipeline/publishing.py
      - src/driftmix/pipeline/stage.py
      - src/driftmix/pipeline/verdicts.py
      - src/driftmix/selection/contest/figures.py
      - src/driftmix/selection/contest/results.py
      - src/driftmix/selection/contest/tables.py
      - src/driftmix/selection/generators.py
      - src/driftmix/selection/study/claims.py
      - src/driftmix/selection/study/figures.py
      - src/driftmix/selection/study/results.py
      - src/driftmix/selection/study/tables.py
    outs:
      - figures/selection: { cache: false, persist: true }
      - analysis/selection.md: { cache: false, persist: true }
      - analysis/headlong.md: { cache: false, persist: true }

  custom_runs:
    cmd: python -m driftmix.pipeline.stage custom_runs
    always_changed: true # it reads users' own files and modules; finished runs are cached
    params:
      [custom_streams, custom_selection, stream_protocol, selection_design, selection_protocol, selection_contest]
    deps:
      - notebooks/custom_runs.ipynb
      - requirements.txt
      - data/raw/streams
      - data/raw/tables
      - data/generated/stream_comparison
      - data/generated/selection_simulation
      - data/generated/selection_contest
      - src/driftmix/arrays.py
      - src/driftmix/atomic.py
      - src/driftmix/classifier.py
      - src/driftmix/compiling.py
      - src/driftmix/custom/entries.py
      - src/driftmix/custom/preparing.py
      - src/driftmix/custom/selection.py
      - src/driftmix/custom/stream_methods.py
      - src/driftmix/custom/streams.py
      - src/driftmix/custom/table_methods.py
      - src/driftmix/parameters.py
      - src/driftmix/pipeline/datasets.py
      - src/driftmix/pipeline/project.py
      - src/driftmix/pipeline/runs.py
      - src/driftmix/pipeline/stage.py
      - src/driftmix/selection/columns.py
      - src/driftmix/selection/contaminated.py
      - src/driftmix/selection/contest/experiments.py
      - src/driftmix/selection/contest/files.py
      - src/driftmix/selection/contest/peers.py
      - src/driftmix/selection/contest/results.py
      - src/driftmix/selection/fitting.py
      - src/driftmix/selection/generators.py
      - src/driftmix/selection/headlong
      - src/driftmix/selection/holdout.py
      - src/driftmix/selection/kernels
      - src/driftmix/selection/misfits.py
      - src/driftmix/selection/redundancy.py
      - src/driftmix/selection/search.py
      - src/driftmix/selection/study/settings.py
      - src/driftmix/selection/study/trials.py
      - src/driftmix/sources.py
      - src/driftmix/streams/base.py
      - src/driftmix/streams/baselines.py
      - src/driftmix/streams/detectors.py
      - src/driftmix/streams/driftmixture
      - src/driftmix/streams/dynse.py
      - src/driftmix/streams/evaluation.py
      - src/driftmix/streams/events.py
      - src/driftmix/streams/wrappers.py
      - src/driftmix/streams/gaussians.py
      - src/driftmix/streams/generators.py
      - src/driftmix/streams/gmmvrd.py
      - src/driftmix/streams/igmmcd.py
      - src/driftmix/streams/kernels
      - src/driftmix/streams/monitored.py
      - src/driftmix/streams/ogmmfvrd.py
      - src/driftmix/streams/study/files.py
      - src/driftmix/streams/study/trials.py
      - src/driftmix/tables
      - src/driftmix/validation.py
    outs:
      - data/generated/custom_runs

  custom_figures:
    cmd: python -m driftmix.pipeline.stage custom_figures
    params: [style]
    deps:
      - notebooks/custom_figures.ipynb
      - requirements.txt
      - data/generated/custom_runs
      - src/driftmix/streams/study/published.yaml
      - src/driftmix/arrays.py
      - src/driftmix/atomic.py
      - src/driftmix/custom/items.py
      - src/driftmix/drawing/ranks.py
      - src/driftmix/drawing/style.py
      - src/driftmix/parameters.py
      - src/driftmix/pipeline/markup.py
      - src/driftmix/pipeline/project.py
      - src/driftmix/pipeline/publishing.py
      - src/driftmix/pipeline/stage.py
      - src/driftmix/ranking.py
      - src/driftmix/selection/contest/results.py
      - src/driftmix/streams/plots.py
      - src/driftmix/streams/study/results.py
    outs:
      - figures/custom: { cache: false, persist: true }
