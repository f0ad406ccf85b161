# The best tutorial's 81.6% on CIFAR-10, in one epoch. Times are in docs/performance.md.
models: [fast]
train: {epochs: 1, learning_rate: 0.07, hold: 0.4}
