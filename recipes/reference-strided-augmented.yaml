# The tutorial's recipe. It reports about 63% on the test set.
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
augment:
  flip: false
  rotation: 20
  shift: 0.1
  shear: 0.1
  zoom: 0.1
  fill_mode: nearest
  interpolation: bilinear
