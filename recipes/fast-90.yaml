# 90% on CIFAR-10, from one view of each image. Times are in docs/performance.md.
models: [fast]
train:
  epochs: 13
  validate_from: 13
  skip_easy: 0.6
  batch_size: 256
  learning_rate: 0.075
  hold: 0.1
  label_smoothing: 0.2
augment: {shift: 2}
arch:
  fast: {widths: [32, 96, 192], depths: [2, 3, 2]}
