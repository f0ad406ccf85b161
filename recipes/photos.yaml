# The best answer for ordinary photos, with the audit. Give it -S data.source=PATH.
models: [dinov2_small]
preprocess: {image_size: 196, folds: auto, store: bytes}
audit: {model: dinov2_small}
augment: {crop: 0.5, colour: 0.2, interpolation: bilinear} # For fine-tuning, if you turn it on.
