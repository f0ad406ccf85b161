# Aims at 94% on CIFAR-10, from a head on frozen features. Times are in docs/performance.md.
models: [dinov2_small]
preprocess: {validation_fraction: 0.05, store: bytes}
train: {max_images: 6000}
arch:
  dinov2_small: {size: 168}
