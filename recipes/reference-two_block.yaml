# The tutorial's recipe. It reports 78.08% on the test set.
models: [two_block]
preprocess: {normalize: unit, validation_fraction: 0}
train:
  epochs: 15
  batch_size: 32
  optimizer: adam
  schedule: constant
  label_smoothing: 0
  skip_easy: 0
  initializer: glorot_uniform
  batchnorm_momentum: 0.99
augment: {flip: false, shift: 0}
