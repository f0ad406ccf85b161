# A quick look at the whole pipeline, on digits that come with scikit-learn.
models: [fast, basic, strided, batchnorm]
data: {source: datasets/digits.yaml}
train: {epochs: 5}
augment: {flip: false, shift: 2} # A mirrored digit is no digit.
