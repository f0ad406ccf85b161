# cifarlab sweep sweeps/example.yaml
trials: 20
space: # Any key under train, augment or arch. Other values come from params.yaml.
  models: [fast, basic] # A list gives choices.
  train.learning_rate: {low: 0.01, high: 0.3, log: true}
  train.label_smoothing: {low: 0.0, high: 0.3}
  augment.shift: {low: 0, high: 3} # Two whole numbers give whole numbers.
  arch.fast.widths: [[16, 32, 64], [32, 64, 128]]
  arch.basic.pooling: [max, average]
