# 94% on CIFAR-10, from a head on frozen features. Times are in docs/performance.md.
models: [dinov2_small]
preprocess: {validation_fraction: 0.02, store: bytes}
train: {max_images: 3000}
