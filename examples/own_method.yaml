# Enters a learner in the backward-transfer suite. Extend forward_transfer or cross_modal in the same way, to enter those.
extends: backward_transfer
learners:
  cloner: &cloner
    source: own_method.py:Cloner # beside this file
    options: {steps: 300} # the arguments of its constructor
  # This is the same learner before it has adapted.
  cloner_pretrained: {<<: *cloner, stages: [pretrain]}
# The report compares each of these pairs of methods, under the label that follows it.
differences:
  - [[cloner, cloner_pretrained], backward transfer]
  - [[cloner, muse], ""]
