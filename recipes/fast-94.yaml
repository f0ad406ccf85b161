# 94% on CIFAR-10, from all 50,000 images and six views. Times are in docs/performance.md.
models: [fast]
preprocess: {validation_fraction: 0}
train:
  epochs: 28
  skip_easy: 0.6
  batch_size: 512
  learning_rate: 0.15
  hold: 0.1
  label_smoothing: 0.2
  tta: flip_shift
augment: {shift: 2, cutout: 8}
arch:
  fast: {widths: [64, 192, 256], depths: [2, 3, 2]}
