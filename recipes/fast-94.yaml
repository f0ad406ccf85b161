# Aimed at 94% on CIFAR-10, from all 50,000 images and six views. See docs/performance.md.
models: [fast]
preprocess: {validation_fraction: 0}
train:
  epochs: 26
  skip_easy: 0.6
  batch_size: 512
  learning_rate: 0.1
  hold: 0.1
  label_smoothing: 0.2
  tta: flip_shift
augment: {shift: 3}
arch:
  fast: {widths: [64, 192, 320], depths: [2, 3, 2]}
