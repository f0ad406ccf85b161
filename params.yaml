# Try a value with: dvc exp run -S train.epochs=30
models: [fast, basic, strided, deeper, two_block, vgg, batchnorm, resnet20] # any under `arch`
seeds: [0] # each model trains once per seed

data:
  source: datasets/cifar10.yaml # a manifest, a folder of images or an archive
  labels: auto # auto, folders, names, or a table's path inside the source
  label_column: auto
  group_column: auto # images of one group share a split; none says there are none
  exclude: [] # glob patterns of files that are no examples
  splits: [] # what unusual names of splits mean, as in [phase2:test]
  masks: auto # auto leaves segmentation masks out
  corrections: corrections.csv # your table of file,label, if there is one

preprocess:
  image_size: 32 # 32 to 224 pixels
  fit: squeeze # to a square: squeeze, crop or pad
  validation_fraction: 0.1 # 0 trains on everything and ranks nothing
  test_fraction: 0.2 # used when the data has no test set of its own
  folds: 0 # cross-validation folds; auto is 5 for up to 5,000 images, else 0
  normalize: standard # standard (mean 0, deviation 1) or unit (0-1)
  store: normalized # the .npy files hold normalized floats, or bytes in a quarter of the room
  seed: 0 # decides the splits

audit:
  model: none # a pretrained model whose features find wrong labels and odd images

# A pretrained model first fits a head on frozen features, which heeds only class_weights and
# max_images. The other keys, and `augment`, govern its fine-tuning if arch.MODEL.fine_tune is on.
train:
  epochs: 5.0 # may be fractional
  batch_size: auto # 128, or less for a small data set
  optimizer: auto # muon, adam, adamw, rmsprop or sgd; auto is muon, or adamw for loaded weights
  learning_rate: auto # the optimizer's usual rate, or less for loaded weights
  schedule: linear # constant, or linear or cosine decay to zero
  hold: 0.3 # share of the steps before the decay starts
  weight_decay: 0.0 # decoupled; adamw needs it above 0 to differ from adam
  label_smoothing: 0.1 # share of each label spread over all classes
  class_weights: false # true makes every class count equally
  max_images: 0 # train on a random part of this size; 0 takes all
  skip_easy: 0.0 # share of images, mostly easy ones, left out of later epochs
  validate_from: 1 # the first epoch that is validated; the last always is
  patience: 0 # stop after this many epochs without a better one; 0 never does
  initializer: identity # or glorot_uniform or he_normal, for convolutions that name none
  batchnorm_momentum: 0.85 # Keras's 0.99 lags behind a short run
  tta: none # test-time augmentation in the saved model: none, flip or flip_shift
  replicas: 2 # parts of each batch that run side by side
  precision: auto # float32, bfloat16 or float16; auto takes the fastest here

augment:
  flip: true # left to right
  flip_vertical: false # for pictures that have no top, such as slides and surfaces
  shift: 0.0 # pixels, or a share of the side if below 1
  rotation: 0.0 # degrees
  shear: 0.0
  zoom: 0.0 # 0.1 scales each axis by 0.9 to 1.1
  crop: 0.0 # random resized crop: the largest share of the area to cut away
  colour: 0.0 # 0.2 varies brightness, contrast and saturation by up to a fifth
  fill_mode: reflect # beyond the edge: nearest, reflect, wrap or constant
  interpolation: nearest # nearest keeps shifts sharp; bilinear suits rotation, zoom and crop
  cutout: 0 # side of a blanked square, in pixels
  mixup: 0.0 # alpha of the beta distribution; 0.2 is usual

arch:
  fast:
    widths: [32, 64, 128] # filters in each group
    depths: [2, 2, 2] # convolutions in each group; 3 adds a shortcut
    activation: relu # here and below: relu, gelu, silu, tanh or sigmoid
  basic:
    activation: relu
    pooling: max # here and below: max or average
  strided:
    activation: relu
    pooling: max
    dropout: 0.5 # convolutions get half of it
  deeper: {activation: relu, pooling: max}
  two_block: {activation: relu, pooling: max, dropout: 0.5}
  vgg: {activation: relu, pooling: max, dropout: 0.5}
  batchnorm: {activation: relu, pooling: max, dropout: 0.5}
  resnet20:
    depth: 20 # 20, 32 or 56
  dinov2_small:
    fine_tune: 0 # how many of the last blocks to train after the head, or all
    size: auto # what the network sees; auto is image_size, but at least 140
    weights: hub # hub, or a folder that holds its model.safetensors
  resnet18: {fine_tune: 0, size: auto, weights: hub}
  resnet50: {fine_tune: 0, size: auto, weights: hub}
