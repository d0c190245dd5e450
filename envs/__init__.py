"""The Gymnasium env, its rigs and tasks, and the rollout loop."""
