"""Files that release 0.1.0 wrote, with format 1 of each kind. They are never written again."""

import json
import shutil

import numpy as np
import pytest
from support import DATA, command

import wrenchbench
from wrenchbench import testing
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.demonstrations.collect import collect
from wrenchbench.demonstrations.store import Store

RELEASED = DATA / "released"


def test_a_dataset_opens_whole(tmp_path):
    episode = Store(RELEASED / "InsertHDMI").read(0)
    assert (episode.steps, episode.score, episode.instruction) == (34, 1.0, "plug the HDMI cable into the port")
    totals = {name: np.abs(values.astype(float)).sum() for name, values in episode.streams.items()}
    assert totals == pytest.approx(
        {
            "action": 69332.45725974828,
            "command": 69332.45725974828,
            "finger_wrench": 8662.971618496937,
            "proprio": 168.7735076759922,
            "reward": 1.3054679789348844,
            "slipping": 13,
            "wrist_rgb": 239451,
        },
        rel=1e-12,
    )
    assert len(wrenchbench.EpisodeDataset(RELEASED / "InsertHDMI", cache=tmp_path)) == 34 - 13


def test_a_dataset_without_an_identity_is_extended_only_if_its_episodes_come_out_the_same(tmp_path):
    options = {"sensors": ["proprio", "finger_wrench", "wrist_rgb"], "image_size": 8}
    here = collect("InsertHDMI", 1, tmp_path, 1, **options)  # another processor may round otherwise
    shutil.copy(RELEASED / "InsertHDMI/dataset.json", here.folder)
    assert len(collect("InsertHDMI", 2, tmp_path, 1, **options).seeds()) == 2
    shutil.copy(RELEASED / "InsertHDMI/dataset.json", here.folder)
    shutil.copy(here.path(0), here.path(here.seeds()[1]))
    with pytest.raises(wrenchbench.InputError, match="comes out otherwise"):
        collect("InsertHDMI", 3, tmp_path, 1, **options)


@pytest.mark.parametrize(
    ("name", "task"), [("muse.safetensors", None), ("vt_muse", "InsertHDMI"), ("flow.safetensors", None)]
)
def test_a_checkpoint_gives_the_actions_that_were_recorded_with_it(name, task):
    testing.assert_same_actions(RELEASED / name, (RELEASED / name).with_suffix(".npz"), task=task)


@pytest.mark.parametrize("name", ["scores", "scooping", "cross_modal", "noiseless"])
def test_results_open_whole(name):
    stored = json.loads((RELEASED / f"{name}.json").read_bytes())
    opened = json.loads(Results.load(RELEASED / f"{name}.json").model_dump_json())
    for row in opened["rows"]:
        del row["setup"]
    assert opened == stored | {"certificates": []}


def test_a_baseline_still_guards_a_policy_unless_its_test_was_another(capsys):
    testing.assert_no_regression("expert", RELEASED / "scores.json")
    assert command("compare", RELEASED / "noiseless.json", RELEASED / "scores.json") == 2
    assert "noise.force_noise was 0.0 and is 0.1" in capsys.readouterr().err
