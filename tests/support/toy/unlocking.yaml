# A second study of the family, which is nothing but this file.
prefix: unlocking
methods:
  toy: {}
sizes:
  cpu: &sizes
    episodes: {PullKey: 1}
    network: {width: 8}
    training: {steps: 5, batch: 8, learning_rate: 0.01, warmup: 1, ema: 0}
  paper: *sizes
