stages:
  # Its output never changes, so it reruns nothing else. All other stages follow it.
  check:
    cmd: python -m stages.check
    deps: [stages/check.py, src/cifarlab, params.yaml, .gitignore]
    outs:
      - data/checked: {cache: false}

  download:
    cmd: python -m stages.download
    deps:
      - data/checked
      - ${data.source}
      - stages/download.py
      - src/cifarlab/data/public
      - src/cifarlab/data/archives.py
    params: [data]
    outs: [data/raw]

  preprocess:
    cmd: python -m stages.preprocess
    deps:
      - data/raw
      - ${data.source}
      - stages/preprocess.py
      - src/cifarlab/data/own
      - src/cifarlab/data/archives.py
      - src/cifarlab/data/arrays.py
      - src/cifarlab/data/images.py
      - src/cifarlab/data/item.py
      - src/cifarlab/data/ledger.py
      - src/cifarlab/data/limits.py
      - src/cifarlab/data/preprocess.py
      - src/cifarlab/data/settings.py
      - src/cifarlab/data/splits.py
      - src/cifarlab/text.py
    params: [data, preprocess]
    outs: [data/processed, data/files.csv]

  explore:
    cmd: python -m stages.explore
    deps:
      - data/processed
      - stages/explore.py
      - src/cifarlab/data/dataset.py
      - src/cifarlab/training/augment.py
      - src/cifarlab/training/settings.py
      - src/cifarlab/reporting/data_figures.py
      - src/cifarlab/reporting/style.py
    params: [augment]
    outs: [reports/data]

  train:
    matrix: &each_model_and_seed
      model: ${models}
      seed: ${seeds}
    cmd: python -m stages.train ${item.model} ${item.seed}
    deps:
      - data/processed
      - stages/train.py
      - src/cifarlab/data/dataset.py
      - src/cifarlab/models/__init__.py
      - src/cifarlab/models/${item.model}.py
      - src/cifarlab/training
    params:
      - train
      - augment
      - arch.${item.model}
    outs:
      - models/${item.model}-${item.seed}

  evaluate:
    matrix: *each_model_and_seed
    cmd: python -m stages.evaluate ${item.model}-${item.seed}
    deps:
      - models/${item.model}-${item.seed}
      - data/processed
      - stages/evaluate.py
      - src/cifarlab/data/dataset.py
      - src/cifarlab/evaluation/metrics.py
      - src/cifarlab/inference/scoring.py
    outs:
      - evaluations/${item.model}-${item.seed}

  report:
    cmd: python -m stages.report
    deps:
      # Each evaluation changes with its model. `models` would hide that key in `dvc exp show`.
      - evaluations
      - data/processed
      - data/files.csv
      - reports/data
      - stages/report.py
      - src/cifarlab/data/dataset.py
      - src/cifarlab/evaluation
      - src/cifarlab/reporting
      - src/cifarlab/text.py
    params: [models, seeds]
    outs:
      - reports/index.html
      - reports/figures
      # A plain uncached output turns the run cache off, so a restored experiment reaches MLflow.
      - metrics/runs.json: {cache: false}
      - metrics/curves.csv: {cache: false}
      - metrics/confusion.csv: {cache: false}
    metrics:
      - metrics/summary.json: {cache: false}

plots:
  - Accuracy:
      x: epoch
      y: {metrics/curves.csv: accuracy}
      template: stages/plots/curves.json
  - Loss:
      x: epoch
      y: {metrics/curves.csv: loss}
      template: stages/plots/curves.json
  - Confusion:
      x: predicted
      y: {metrics/confusion.csv: actual}
      template: stages/plots/confusion.json
