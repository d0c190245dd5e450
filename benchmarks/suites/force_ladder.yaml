title: Force ladder
description: >-
  How much of each contact task can be done without feeling? The two blind scripts know the geometry only as well as a
  camera could, and use the best settings that a search found on the validation split. The expert knows more than they
  do, so its lead shows that the task is hard to do blind, and not that force sensing is enough.
tasks: [WhiteboardWipe, VaseWipe, PegInsert, PegInsertDiverse]
episodes: 200
methods:
  rigid: position control, no force anywhere
  compliant: soft, with a push and a wiggle, no feedback
  expert: feels its way
