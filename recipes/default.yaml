# Every key is explained in docs/parameters.md. Try one with: dvc exp run -S train.epochs=30
models: [fast, basic, strided, deeper, two_block, vgg, batchnorm, resnet20] # files in src/cifarlab/models
seeds: [0] # each model trains once per seed

data:
  source: datasets/cifar10.yaml # a manifest, a folder of images or an archive

preprocess:
  image_size: 32 # 32 to 224 pixels
  validation_fraction: 0.1 # 0 trains on everything and ranks nothing
  test_fraction: 0.2 # used when the data has no test set of its own
  normalize: standard # standard (mean 0, deviation 1) or unit (0-1)
  seed: 0 # decides the splits

train:
  epochs: 5 # may be fractional
  batch_size: auto # 128, or less for a small data set
  optimizer: muon # muon, adam, adamw, rmsprop or sgd
  learning_rate: auto # the optimizer's usual rate
  schedule: linear # constant, or linear or cosine decay to zero
  hold: 0.3 # share of the steps before the decay starts
  weight_decay: 0 # decoupled; adamw needs it above 0 to differ from adam
  label_smoothing: 0.1 # share of each label spread over all classes
  class_weights: false # true makes every class count equally
  skip_easy: 0 # share of images, mostly easy ones, left out of each epoch after the first
  validate_from: 1 # the first epoch that is validated; the last always is
  patience: 0 # stop after this many epochs without a better one; 0 never does
  initializer: identity # for convolutions: identity, glorot_uniform or he_normal
  batchnorm_momentum: 0.85 # Keras's 0.99 lags behind a short run
  tta: none # test-time augmentation inside the saved model: none, flip or flip_shift
  replicas: 2 # parts of each batch that run side by side
  precision: auto # float32, bfloat16 or float16; auto takes the fastest here

augment:
  flip: true # left to right
  shift: 0 # pixels, or a share of the side if below 1
  rotation: 0 # degrees
  shear: 0 # degrees
  zoom: 0 # 0.1 scales each axis by 0.9 to 1.1
  fill_mode: reflect # beyond the edge: nearest, reflect, wrap or constant
  interpolation: nearest # nearest keeps shifts sharp; bilinear suits rotation and zoom
  cutout: 0 # side of a blanked square, in pixels
  mixup: 0 # alpha of the beta distribution; 0.2 is usual

arch:
  fast:
    widths: [32, 64, 128] # filters in each group
    depths: [2, 2, 2] # convolutions in each group; 3 adds a shortcut
    activation: relu # here and below: relu, gelu, silu, tanh or sigmoid
  basic: {activation: relu, pooling: max} # pooling: max or average
  strided: {activation: relu, pooling: max, dropout: 0.5} # convolutions get half the dropout
  deeper: {activation: relu, pooling: max}
  two_block: {activation: relu, pooling: max, dropout: 0.5}
  vgg: {activation: relu, pooling: max, dropout: 0.5}
  batchnorm: {activation: relu, pooling: max, dropout: 0.5}
  resnet20: {depth: 20} # 20, 32 or 56
