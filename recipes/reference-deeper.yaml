# The tutorial's exercise, to compare with reference-strided.
models: [deeper]
preprocess: {normalize: unit, validation_fraction: 0}
train:
  epochs: 5
  batch_size: 32
  optimizer: rmsprop
  schedule: constant
  label_smoothing: 0
  skip_easy: 0
  initializer: glorot_uniform
  batchnorm_momentum: 0.99
augment: {flip: false, shift: 0}
