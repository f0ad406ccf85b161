# The tutorial's recipe. It reports 81.57% on the test set.
models: [batchnorm]
preprocess: {normalize: unit, validation_fraction: 0.2}
train:
  epochs: 20
  batch_size: 64
  optimizer: adam
  schedule: constant
  label_smoothing: 0
  skip_easy: 0
  initializer: glorot_uniform
  batchnorm_momentum: 0.99
augment: {flip: false, shift: 0}
