# About 94% on CIFAR-10, from all 50,000 images and six views. Times are in docs/performance.md.
models: [fast]
preprocess: {validation_fraction: 0}
train:
  epochs: 15
  skip_easy: 0.5
  batch_size: 250 # Winograd is slower on a power of two.
  optimizer: muon
  learning_rate: 0.09
  hold: 0.1
  label_smoothing: 0.2
  tta: flip_shift
augment: {shift: 2, cutout: 4}
arch:
  fast: {widths: [64, 256, 384], depths: [2, 3, 2]}
