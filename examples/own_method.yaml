# Extend forward_transfer or cross_modal in the same way, to enter those.
extends: backward_transfer
learners:
  cloner: &cloner
    source: own_method.py:Cloner
    options: {steps: 300}
  cloner_pretrained: {<<: *cloner, stages: [pretrain]}
differences:
  - [[cloner, cloner_pretrained], backward transfer]
  - [[cloner, muse], ""]
