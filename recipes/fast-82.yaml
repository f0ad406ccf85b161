# The best tutorial's 81.6% on CIFAR-10, in under an epoch. Times are in docs/performance.md.
models: [fast]
train: {epochs: 0.95, learning_rate: 0.07, hold: 0.4}
arch:
  fast: {widths: [32, 64, 192]}
