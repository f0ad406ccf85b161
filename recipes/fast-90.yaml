# About 90% on CIFAR-10, from one view of each image. Times are in docs/performance.md.
models: [fast]
train:
  epochs: 7
  validate_from: 7
  skip_easy: 0.5
  batch_size: 250
  optimizer: muon
  learning_rate: 0.11
  hold: 0.1
  label_smoothing: 0.2
augment: {shift: 1}
arch:
  fast: {widths: [32, 128, 192], depths: [2, 2, 2]}
