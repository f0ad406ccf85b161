# The best tutorial's 81.6% on CIFAR-10, in one epoch. Times are in docs/performance.md.
models: [fast]
train: {epochs: 1, optimizer: muon, learning_rate: 0.08, hold: 0.35}
arch:
  fast: {widths: [32, 64, 128]}
