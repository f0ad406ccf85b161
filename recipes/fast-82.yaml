# About the best tutorial's 81.6% on CIFAR-10, in one epoch. Times are in docs/performance.md.
models: [fast]
train: {epochs: 0.95, optimizer: muon, learning_rate: 0.08, hold: 0.35}
augment: {flip: false} # No image is seen twice.
arch:
  fast: {widths: [32, 64, 128]}
