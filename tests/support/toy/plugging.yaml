methods:
  toy: {deployment: {stiffness: 700}}
  wide_toy: {changes: {network: {width: 16}}}
  soft_toy: {weights: toy, deployment: {stiffness: 300}}
sizes:
  cpu: &sizes
    episodes: {InsertHDMI: 2}
    network: {width: 4}
    training: {steps: 5, batch: 8, learning_rate: 0.01, warmup: 1, ema: 0}
  paper: *sizes
