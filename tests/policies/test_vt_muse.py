import copy
import math
import shutil
from dataclasses import replace

import h5py
import numpy as np
import pytest
import torch
from support import make

import wrenchbench
from wrenchbench.assets import CHECKPOINTS
from wrenchbench.benchmarks.checks.conformity import play_expert
from wrenchbench.benchmarks.scoring.conditions import Impaired
from wrenchbench.envs.sim.rendering.tactile import untouched_images
from wrenchbench.policies.checkpoint import Checkpoint
from wrenchbench.policies.families import build_network
from wrenchbench.policies.nn import pixels
from wrenchbench.policies.vt_muse.encoder import info_nce
from wrenchbench.policies.vt_muse.trajectories import Trajectories

TASK, CPU = "InsertHDMI", torch.device("cpu")


def stages(study, model="vt_muse"):
    return study.stages(model, TASK)


def prepared(study, some_stages):
    return study._prepare(some_stages, some_stages[-1].training)


def weights(study, some_stages):
    return Checkpoint.load(study.run_of(some_stages).weights).network.state_dict()


def changed(first, second):
    return {name.partition(".")[0] for name in first if not torch.equal(first[name], second[name])}


@pytest.fixture(scope="module")
def seen():
    env = make("InsertHole", **wrenchbench.load_encoder("vt_muse", "InsertHole").env_kwargs)
    return [step[1] for step in play_expert(env, 0)][:41]


def last_features(memory, observations):
    memory.reset()
    return [memory(observation) for observation in observations][-1]


@pytest.mark.parametrize(
    ("sensor", "heard"),
    [("wrist_rgb", [False, True, True, True, False, False]), ("tactile_rgb", [False, True, True, True, True, True])],
)
def test_the_deployed_encoder_never_sees_the_hidden_frames(seen, sensor, heard):
    memory = wrenchbench.load_policy("vt_muse", "InsertHole").memory
    clean, found = last_features(memory, seen), []
    for step in range(20, 41, 4):  # the frame before the window, and the window's five
        spoilt = copy.deepcopy(seen)
        spoilt[step][sensor] = 255 - spoilt[step][sensor]
        found.append(not np.array_equal(last_features(memory, spoilt), clean))
    assert found == heard and clean.shape == (2, 64)


@pytest.mark.parametrize("count", [1, 2])
def test_no_gradient_of_the_features_reaches_the_hidden_frames(touch_study, count):
    encoder = build_network(stages(touch_study)[count - 1].network)
    visual, tactile = torch.randn(2, 3, 5, encoder.config.width).unbind()
    features = encoder.features(visual.requires_grad_(), tactile, torch.zeros(3, dtype=torch.long))
    (features * torch.randn_like(features)).sum().backward()
    assert (
        visual.grad.any(dim=2).all(dim=0).tolist() == [True, True, True, False, False] and not visual.grad[:, 3:].any()
    )


def test_only_the_posterior_and_the_targets_use_the_hidden_frames(touch_study):
    encoder, batches = prepared(touch_study, stages(touch_study)[:2])
    batch = batches.draw(0, CPU, torch.float32)
    batch["visual"].requires_grad_()
    losses = encoder.losses(**batch)
    assert set(losses) == {"rgb", "flow", "kl"}
    for loss in losses.values():
        assert torch.autograd.grad(loss, batch["visual"], retain_graph=True)[0][:, 3:].any()


def test_policy_training_leaves_the_encoder_unchanged_and_stage_two_the_vits(touch_study, tmp_path, monkeypatch):
    study, lineage, used = touch_study, stages(touch_study), []
    before, memories = weights(study, lineage[:2]), Trajectories.memories
    monkeypatch.setattr(Trajectories, "memories", lambda *arguments: used.append(arguments[1]) or memories(*arguments))
    training = study.sizes.training | {"policy": lineage[2].training.model_copy(update={"seed": 5})}
    replace(study, sizes=study.sizes.model_copy(update={"training": training})).build(["vt_muse"], tmp_path, 1, [TASK])
    policy = wrenchbench.load_policy(tmp_path / "vt_muse", TASK)
    assert not changed(before, used[0].state_dict()) and not changed(before, policy.memory.network.state_dict())
    assert all(reader.gate != 0.1 for reader in policy.network.transformer.readers.values())
    assert list(policy.network.transformer.readers) == ["1", "2"] and len(policy.network.transformer.blocks) == 4
    moved = changed(weights(study, lineage[:1]), before)
    assert moved and not moved & {"vision", "touch"}


def test_the_encoders_learn_from_no_action_or_pose(touch_study, tmp_path):
    shutil.copytree(touch_study.cache / "demonstrations", tmp_path / "demonstrations")
    for path in tmp_path.glob("demonstrations/*/*/*.h5"):
        with h5py.File(path, "r+") as file:
            for name in ("action", "command", "proprio"):
                file["streams"][name][...] += np.random.default_rng(0).normal(0, 0.01, file["streams"][name].shape)
    spoilt = replace(touch_study, cache=tmp_path)
    spoilt.build(["vt_muse", "act_pretrained"], tmp_path / "out", 1, [TASK])
    for model in ("vt_muse", "act_pretrained"):
        lineage = stages(touch_study, model)
        assert not changed(weights(spoilt, lineage[:-1]), weights(touch_study, lineage[:-1]))
        assert changed(weights(spoilt, lineage), weights(touch_study, lineage))


def test_act_pretrained_starts_from_the_single_frame_encoder(touch_study):
    lineage = stages(touch_study, "act_pretrained")
    network, _ = prepared(touch_study, lineage)
    coder = Checkpoint.load(touch_study.run_of(lineage[:1]).weights).network
    assert not changed(coder.touch.state_dict(), network.touch.state_dict())


def test_a_deployed_policy_sees_what_training_saw(touch_study, monkeypatch):
    monkeypatch.setattr("wrenchbench.policies.deployment.runtime.LARGEST", 0)  # a traced graph would not call the spy
    policy = wrenchbench.load_policy(touch_study.cache / "out" / "vt_muse", TASK)
    store, inputs, forward = touch_study.demonstrations.store(TASK), [], policy.network.forward
    monkeypatch.setattr(policy.network, "forward", lambda *given: inputs.append(given) or forward(*given))
    streams = store.read(store.seeds()[1]).streams
    for step in range(len(streams["action"])):
        policy.act({name: streams[name][step] for name in policy.env_kwargs["sensors"]})
    shown = Trajectories([(store, 2)], touch_study.sizes.senses, True, touch_study.cache / "shown")
    first, memories = shown.frames["first"][-1], shown.memories(policy.memory.network, TASK)
    rows = [row for row, step in enumerate(shown.samples["step"] - first) if step >= 0 and step % 4 == 0]
    assert len(rows) > 3
    for row in rows:
        sample = shown.samples[row]
        proprio, image, touch, memory = (value[0] for value in inputs[(sample["step"] - first) // 4])
        np.testing.assert_array_equal(proprio, sample["proprio"])
        np.testing.assert_array_equal(image, shown.frames["image"][sample["step"]])
        np.testing.assert_array_equal(touch, shown.frames["touch"][sample["step"]])
        np.testing.assert_allclose(memory, memories[row], atol=1e-4)


def test_the_depth_flow_is_the_change_between_two_frames(touch_study):
    encoder, batches = prepared(touch_study, stages(touch_study)[:2])
    batch = batches.draw(0, CPU, torch.float32)
    truths = {}
    for task in encoder.config.tasks:
        store = touch_study.demonstrations.store(task)
        for streams in (store.read(seed).streams for seed in store.seeds()):
            depths = np.concatenate((streams["tactile_depth"][::4, 0], streams["tactile_depth"][::4, 1]), axis=2)
            for image, flow in zip(streams["wrist_rgb"][::4], np.diff(depths, axis=0, prepend=depths[:1]), strict=True):
                truths.setdefault(image.tobytes(), []).append(flow.tobytes())
    for image, flow in zip(batch["images"].flatten(0, 1).numpy(), batch["flows"].flatten(0, 1).numpy(), strict=True):
        assert flow.tobytes() in truths[image.tobytes()]
    assert batch["flows"].any()


def test_info_nce_matches_closed_forms():
    apart, alike = torch.eye(4)[:, None].repeat(1, 3, 1), torch.ones(4, 3, 4)
    assert info_nce(alike, alike, 0.07).item() == pytest.approx(math.log(4))
    assert info_nce(apart, 5 * apart, 0.5).item() == pytest.approx(math.log(1 + 3 * math.exp(-2)))
    assert info_nce(apart, apart.roll(1, 0), 0.5).item() == pytest.approx(math.log(3 + math.exp(2)))


def test_stage_one_has_its_three_losses_and_masks_only_images(touch_study):
    encoder, batches = prepared(touch_study, stages(touch_study)[:1])
    batch = batches.draw(0, CPU, torch.float32)
    losses = encoder.losses(**batch)
    assert set(losses) == {"cross", "temporal", "consistency"} and all(loss > 0.01 for loss in losses.values())
    sum(losses.values()).backward()
    assert all(parameter.grad.any() for name, parameter in encoder.named_parameters() if "key_value.bias" not in name)
    encoder.config = encoder.config.model_copy(update={"mask_share": 0.0})
    assert encoder.losses(**batch)["consistency"].abs() < 1e-6


def test_filtering_is_scaling_and_then_a_linear_map_of_each_patch():
    images = torch.randint(256, (5, 8, 12, 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    scale, linear = pixels.PixelScale((4, 6), each_pixel=True), torch.nn.Linear(18, 4)
    scale.fit(images)
    patches = pixels.tile(scale(images), (2, 3))
    torch.testing.assert_close(scale.filtered(images, (2, 3), linear), linear(patches), atol=1e-4, rtol=0)
    assert torch.equal(patches[:, 1, 0], scale(images)[:, 2:, :3].flatten(1))
    assert torch.equal(pixels.untile(patches.flatten(1, 2), (4, 6), (2, 3)), scale(images))


def test_the_encoder_alone_gives_the_features_that_the_policy_reads(seen):
    memory = wrenchbench.load_encoder(CHECKPOINTS / "vt_muse" / "encoder-univtac.safetensors", "InsertHole")
    features = last_features(memory, seen)
    np.testing.assert_array_equal(
        features, last_features(wrenchbench.load_policy("vt_muse", "InsertHole").memory, seen)
    )
    images = torch.tensor(np.array([[each["wrist_rgb"] for each in seen[-17::4]]]))
    touch = torch.tensor(np.array([[np.hstack(each["tactile_rgb"]) for each in seen[-17::4]]]))
    task = torch.tensor([memory.network.config.tasks.index("InsertHole")])
    np.testing.assert_allclose(memory.network(images, touch, task)[0], features, atol=1e-4)
    assert not np.allclose(memory.network(images, touch, task - 1)[0], features, atol=1e-2)


def test_a_wrong_task_or_encoder_is_explained(tmp_path):
    folder = shutil.copytree(CHECKPOINTS / "vt_muse", tmp_path / "copy")
    shutil.move(folder / "encoder-physical.safetensors", folder / "encoder-univtac.safetensors")
    for load, arguments, message in (
        (wrenchbench.load_policy, ["vt_muse"], "name one as `task`. Valid choices: .*PullKey"),
        (wrenchbench.load_policy, ["vt_muse", "PegInsert"], "none for 'PegInsert'"),
        (wrenchbench.load_policy, [folder, "PullKey"], "encoder-univtac.safetensors is another one"),
        (wrenchbench.load_policy, [folder, "PullDrawer"], "encoder-physical.safetensors is missing"),
        (wrenchbench.load_policy, [folder / "encoder-univtac.safetensors"], "is an encoder, and no policy"),
        (wrenchbench.load_encoder, [folder / "encoder-univtac.safetensors", "PullKey"], "Valid choices: InsertTube"),
        (wrenchbench.load_encoder, ["act_touch", "PullKey"], "names no VT-MUSE encoder"),
    ):
        with pytest.raises(wrenchbench.InputError, match=message):
            load(*arguments)
    with pytest.raises(wrenchbench.InputError, match=r"tactile_rgb of shape \(2, 48, 64, 3\)"):
        options = {"sensors": ["proprio", "wrist_rgb", "tactile_rgb"], "tactile_shape": (48, 64)}
        wrenchbench.load_policy("act_touch", "PullKey").act(make("PullKey", **options).reset()[0])


@pytest.mark.parametrize("condition", ["camera_blanked", "touch_removed"])
def test_a_condition_takes_its_sense_away_and_no_other(condition):
    class Witness:
        env_kwargs = {"sensors": ["wrist_rgb", "tactile_rgb"]}  # noqa: RUF012

        def reset(self, instruction, seed):
            pass

        def act(self, observation):
            return observation

    policy = Impaired(Witness, condition)
    observation, _ = make("PullKey", **policy.env_kwargs).reset(seed=0)
    policy.reset("", 0)
    forces = [0.7, 0.7, 1.5, 2.0] + [0.7] * 12
    shown = [policy.act(observation | {"wrist_wrench": np.tile([0, 0, force, 0, 0, 0], (6, 1))}) for force in forces]
    blanked = condition == "camera_blanked"
    assert [not each["wrist_rgb"].any() for each in shown] == [False] * 3 + [blanked] * 11 + [False] * 2
    assert list(shown[0]) == Witness.env_kwargs["sensors"]
    np.testing.assert_array_equal(
        shown[5]["tactile_rgb"], observation["tactile_rgb"] if blanked else untouched_images(24, 32)
    )
