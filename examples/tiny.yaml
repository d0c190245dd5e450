# A profile for trying a pipeline in seconds. Its models learn next to nothing.
extends: cpu
episodes:
  pretraining: {WhiteboardWipe: 4}
  finetuning: {VaseWipe: 4}
pretraining: &brief {steps: 20, batch: 32, warmup: 5}
finetuning: *brief
hidden_force:
  episodes:
    pretraining: {BentBore: 4}
    finetuning: {SquareBentBore: 4}
  pretraining: *brief
  finetuning: *brief
visuotactile:
  training: {stage_1: *brief, stage_2: *brief, touch_coder: *brief, policy: *brief}
scooping:
  training: *brief
rigid_scooping:
  training: *brief
