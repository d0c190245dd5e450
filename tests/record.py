"""Rewrites files in tests/data.

python tests/record.py golden [TASK...]         # after adding or changing tasks; all of them by default
python tests/record.py checkpoints [NAME...]    # after retraining; likewise
"""

import sys

import numpy as np
from support import DATA, make
from support.golden import OPENING_STEPS, do_nothing, replay

import wrenchbench
from wrenchbench import testing
from wrenchbench.assets import shipped_checkpoints
from wrenchbench.benchmarks.checks.conformity import play_expert
from wrenchbench.policies.sources import usual_tasks
from wrenchbench.policies.studies.catalogue import load_studies


def golden(*tasks):
    for task in tasks or wrenchbench.tasks():
        actions, _, _, infos = zip(*play_expert(make(task, control="target"), 0), strict=True)
        actions = np.array(actions)
        assert infos[-1]["is_success"], f"{task}'s expert fails seed 0"
        np.savez_compressed(
            DATA / f"{task}.npz",
            action=actions[:OPENING_STEPS],
            later_action=actions[OPENING_STEPS:],
            **replay(task, actions),
            **do_nothing(task),
        )


def checkpoints(*names):
    scored = {  # each one's tasks, and its episodes of each
        "muse": (["VaseWipe", "PegInsert", "PickPlaceDiverse"], 20),
        "diffusion_policy": (["VaseWipe", "PegInsert", "PickPlaceDiverse"], 20),
        "hidden_force-all_force": (wrenchbench.tasks("hidden_force"), 8),
        "vt_muse": (["InsertHole", "InsertHDMI", "PressToaster"], 12),
        "diffusion": (["Scoop"], 8),
    }
    for name in names or shipped_checkpoints():
        task = "InsertHole" if name in load_studies()["visuotactile"].recipes else "PegInsertDiverse"
        steps = 60
        if name.startswith("hidden_force"):
            task = "CrustScrape"
        elif usual_tasks(name)[0] in ("Scoop", "RigidScoop"):
            (task,) = usual_tasks(name)
            steps = 26  # These see a new frame at every step.
        testing.record_actions(name, task, DATA / f"{name}.npz", steps)
        if name in scored:
            tasks, episodes = scored[name]
            testing.record_scores(name, tasks, DATA / f"{name}.json", episodes, workers=None)


if __name__ == "__main__":
    DATA.mkdir(exist_ok=True)
    {"golden": golden, "checkpoints": checkpoints}[sys.argv[1]](*sys.argv[2:])
