# ResNet-20 past 90% on CIFAR-10. Its time is in docs/results.md.
models: [resnet20]
train:
  epochs: 26
  validate_from: 24
  skip_easy: 0.5
  batch_size: 256
  learning_rate: 0.11
  hold: 0.1
augment: {shift: 2}
