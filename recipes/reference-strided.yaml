# The tutorial's recipe. It reports 55-60% on the test set.
models: [strided]
preprocess: {normalize: unit, validation_fraction: 0}
train:
  epochs: 15
  batch_size: 32
  optimizer: rmsprop
  schedule: constant
  label_smoothing: 0
  skip_easy: 0
  initializer: glorot_uniform
  batchnorm_momentum: 0.99
augment: {flip: false, shift: 0}
