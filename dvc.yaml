stages:
  # Finds mistakes first. Each stamp that it writes stands for a stage's code, settings and source.
  check:
    cmd: python -m stages check
    always_changed: true
    params: [params.yaml: ]
    outs: [data/stamps: {cache: false}]

  download:
    cmd: python -m stages download
    deps: [data/stamps/download]
    outs: [data/raw]

  preprocess:
    cmd: python -m stages preprocess
    deps: [data/stamps/preprocess, data/raw]
    outs: [data/processed, data/files.csv, data/reading.json]

  explore:
    cmd: python -m stages explore
    deps: [data/stamps/explore, data/processed]
    outs: [reports/data]

  train:
    matrix: &each_model_and_seed
      model: ${models}
      seed: ${seeds}
    cmd: python -m stages train ${item.model} ${item.seed}
    deps: ["data/stamps/train@${key}", data/processed]
    outs: ["models/${key}"]

  evaluate:
    matrix: *each_model_and_seed
    cmd: python -m stages evaluate ${item.model} ${item.seed}
    deps: ["data/stamps/evaluate@${key}", "models/${key}", data/processed]
    outs: ["evaluations/${key}"]

  audit:
    cmd: python -m stages audit
    deps: [data/stamps/audit, data/processed, data/files.csv]
    outs: [reports/audit.csv]

  report:
    cmd: python -m stages report
    deps:
      - data/stamps/report
      # Each evaluation changes with its model. `models` would hide that key in `dvc exp show`.
      - evaluations
      - data/processed
      - data/files.csv
      - data/reading.json
      - reports/data
      - reports/audit.csv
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
  - Accuracy: {x: epoch, y: {metrics/curves.csv: accuracy}, template: .dvc/plots/curves.json}
  - Loss: {x: epoch, y: {metrics/curves.csv: loss}, template: .dvc/plots/curves.json}
  - Confusion:
      {x: predicted, y: {metrics/confusion.csv: actual}, template: .dvc/plots/confusion.json}
