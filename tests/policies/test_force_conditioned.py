"""The force-conditioned policies, their data, and the scooping suite."""

import numpy as np
import pytest
import torch
from support import command, make, tiny_profile

import wrenchbench
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.controllers import command as cmd
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.rollout import prepare, run_episode
from wrenchbench.envs.sim.world import DOWN
from wrenchbench.policies import motion
from wrenchbench.policies.config import Deployment
from wrenchbench.policies.force_conditioned.config import Augmentation
from wrenchbench.policies.force_conditioned.deploy import ConditionedPolicy
from wrenchbench.policies.force_conditioned.network import Conditioned
from wrenchbench.policies.force_conditioned.samples import Picker, Replays
from wrenchbench.policies.force_conditioned.study import ConditionedSizes
from wrenchbench.policies.nn import flow
from wrenchbench.policies.studies.catalogue import load_profile, load_studies

PLAIN = Augmentation(novel_share=0, kick=0, kick_decay=0.5, force_noise=0)
TRAINING = ConditionedSizes(**tiny_profile()["scooping"]).training.model_copy(
    update={"history_dropout": 0.0, "batch": 200}
)


def network_config(name, profile):
    study = load_studies(profile)["scooping"]
    return study.recipes[name].sizes(study.sizes).network_config()


def sliding(folder, wrench=1.0):
    """A tool that moves 1 mm along the base's x in each step. Frames and wrenches give the step; views add 100."""
    steps = np.arange(41)
    proprio = np.tile(np.append(wrenchbench.target_action((0, 0, 0), DOWN, 0)[:10], np.zeros(6)), (41, 1))
    proprio[:, 0] = steps / 1000
    frames = np.broadcast_to(steps[:, None, None, None], (41, 8, 8, 3)).astype(np.uint8)
    streams = {
        "proprio": proprio,
        "external_rgb": frames,
        "novel_rgb": frames[:, None] + 100,
        "slipping": steps[1:] < 3,
    }
    streams["wrist_wrench"] = wrench * np.broadcast_to(steps[:, None, None], (41, 6, 6))
    store = Store(folder)
    store.write(Episode(0, "", 1.0, "", streams, dict.fromkeys(streams, steps)))
    return Replays(store, "external_rgb", 8, folder / "corpus")


def test_a_sample_has_two_steps_in_and_the_next_sixteen_out(tmp_path):
    batch = Picker(sliding(tmp_path), True, PLAIN.model_copy(update={"novel_share": 0.5}), TRAINING)(
        np.random.default_rng(0)
    )
    shown = batch["images"][:, :, 0, 0, 0].astype(int)
    step = shown[:, 1] % 100
    assert step.min() == 2 and (shown[:, 1] - shown[:, 0] == 1).all() and 0.35 < (shown[:, 1] > 100).mean() < 0.65
    np.testing.assert_allclose(batch["states"][..., 9], shown % 100)
    ahead = np.minimum(step[:, None] + np.arange(1, 17), 40)
    np.testing.assert_allclose(batch["actions"][..., 6], ahead)
    moves = np.array([motion.displacements(chunk)[:, :3] @ DOWN.T for chunk in batch["actions"]])
    np.testing.assert_allclose(moves[..., 0], (ahead - step[:, None]) / 1000, atol=1e-6)


def test_a_kicked_samples_label_leads_back_to_the_replay(tmp_path):
    batch = Picker(sliding(tmp_path), True, PLAIN.model_copy(update={"kick": 0.005}), TRAINING)(
        np.random.default_rng(0)
    )
    kicked = batch["states"][:, -1, :3]
    reached = kicked[:, None] + np.array([motion.displacements(chunk)[:, :3] @ DOWN.T for chunk in batch["actions"]])
    assert kicked[:, 1:].std() == pytest.approx(0.005, rel=0.15)
    np.testing.assert_allclose(reached[:, 0, 1:], kicked[:, 1:] / 2, atol=1e-6)
    np.testing.assert_allclose(reached[:, -1, 1:], 0, atol=1e-6)


def test_no_wrench_reaches_a_pose_only_policy(tmp_path):
    augmentation = load_profile("cpu").scooping.augmentation
    sound, spoilt = (
        Picker(sliding(tmp_path / str(wrench), wrench), False, augmentation, TRAINING)(np.random.default_rng(0))
        for wrench in (1.0, np.nan)
    )
    assert all(np.array_equal(sound[name], spoilt[name]) for name in sound)
    assert "wrist_wrench" not in wrenchbench.load_policy("flow_pose_only").env_kwargs["sensors"]


def test_a_policy_feels_only_through_the_joints():
    policy, deafening = (
        wrenchbench.load_policy("diffusion"),
        wrenchbench.SensorModel(force_noise=30.0, torque_noise=3.0),
    )
    record = run_episode(*prepare(policy, "Scoop", "validation"), 0)
    assert record == run_episode(*prepare(policy, "Scoop", "validation", noise=deafening), 0) and record.peak_force > 3


def test_the_predicted_wrench_is_the_setpoint():
    """A network that predicts no move and a constant 4 N makes the spoon press with 4 N."""
    config = network_config("act", "cpu")
    network, env = Conditioned(config).eval(), make("Scoop", **config.env_kwargs())
    observation, _ = env.reset(seed=0)
    rig = env.unwrapped.rig
    upward = 4.0 * rig.world.tcp_rotation[2]
    network.action_scale.deviation[:] = 0.0
    network.action_scale.mean[6:9] = torch.tensor(upward)
    policy, forces = ConditionedPolicy(network, Deployment(stiffness=200, rotational_stiffness=300)), []
    rig.world.place("source", (*(rig.task.start[:2] + (0.02, 0)), rig.task.start[2] - 0.008))
    for _ in range(50):
        observation = env.step(action := policy.act(observation))[0]
        forces.append(rig.true_samples[:, 12:15].mean(axis=0))
    np.testing.assert_allclose(action[cmd.WRENCH : cmd.WRENCH + 3], upward, atol=1e-5)
    assert np.mean(forces[-15:], axis=0) @ upward / 4 == pytest.approx(4, abs=0.5)


def test_flow_matching_carries_noise_to_the_datas_distribution():
    """For data N(2, 0.5²), the best denoiser has a closed form."""

    def best(point, time, _condition):
        return 2 + time * 0.25 / ((1 - time) ** 2 + time**2 * 0.25) * (point - 2 * time)

    torch.manual_seed(0)
    samples = flow.sample(best, torch.randn(20_000, 1), None, 100)
    assert (samples.mean().item(), samples.std().item()) == pytest.approx((2, 0.5), abs=0.02)
    data = 2 + 0.5 * torch.randn(20_000, 1)
    worse = [lambda *given: best(*given) + 0.1, lambda point, time, _: best(point, time**2, _)]
    assert all(
        flow.squared_error(best, data, None).mean() < flow.squared_error(each, data, None).mean() for each in worse
    )


def test_the_paper_profile_builds_each_head_on_a_resnet():
    for name in ("diffusion", "act_pose_only"):
        config = network_config(name, "paper")
        with torch.device("meta"):
            network = Conditioned(config)
            states = torch.empty(1, 2, 9 + 6 * config.force)
            chunk = network(torch.empty(1, 2, 224, 224, 3), states, torch.empty(1, 16, config.action_size), 2)
        assert chunk.shape == (1, 16, 6 + 6 * config.force)
        assert sum(weights.numel() for weights in network.vision.net.parameters()) == 11_176_512


def test_the_suite_goes_from_nothing_to_a_report(tmp_path, toy_size, monkeypatch, capsys):
    monkeypatch.setattr("wrenchbench.benchmarks.scoring.replay_scores.TRACKER_SCALES", (1.0, 4.0))
    monkeypatch.setattr(
        "wrenchbench.envs.tasks.scoop.Scoop.max_steps", 8
    )  # of untrained policies; replays set their own
    options = ["--episodes", 1, "--workers", 1, "--out", tmp_path, "--cache", tmp_path / "cache"]
    assert command("run", "--suite", "scooping", "--retrain", *options) == 0
    results = Results.load(tmp_path / "results.json")
    assert len(results.rows) == 9 and len(set(results.provenance["checkpoints"].values())) == 7
    assert results.rows_of("diffusion+camera_moved")[0].env_kwargs["moved_camera"] == 0.04
    usual, rough = results.replays
    assert rough.tracking_error == pytest.approx(4 * usual.tracking_error) and len(results.views) == 2
    assert rough.demonstration_error > usual.demonstration_error
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(
        title in page for title in ("Recovered against true force", "against tracking error", "Novel against true")
    )
    assert "novel views, under a moved camera" in capsys.readouterr().out

    (dataset,) = tmp_path.glob("cache/demonstrations/*/Scoop")
    assert "finger_wrench" not in Store(dataset).read(0).streams
    assert command("train", "flow", "--dataset", dataset, "--out", tmp_path / "own", "--cache", tmp_path / "other") == 0
    assert (tmp_path / "own/flow.safetensors").read_bytes() == (tmp_path / "checkpoints/flow.safetensors").read_bytes()


def test_the_rigid_suite_goes_from_nothing_to_its_three_rungs(tmp_path, toy_size, monkeypatch):
    monkeypatch.setattr("wrenchbench.envs.tasks.rigid_scoop.RigidScoop.max_steps", 8)
    options = ["--episodes", 1, "--workers", 1, "--out", tmp_path, "--cache", tmp_path / "cache"]
    assert command("run", "--suite", "rigid_scooping", "--retrain", *options) == 0
    results = Results.load(tmp_path / "results.json")
    assert set(results.provenance["checkpoints"]) == {"variants-diffusion", "variants-diffusion_pose_only"}
    rungs = {
        row.method: (row.env_kwargs.get("yielding", True), "wrist_wrench" in row.env_kwargs["sensors"])
        for row in results.rows
    }
    assert rungs == {
        "diffusion_position_only": (False, False),
        "diffusion_pose_only": (True, False),
        "diffusion": (True, True),
    }
    (dataset,) = tmp_path.glob("cache/demonstrations/*/RigidScoop")
    assert Store(dataset).setup()["press"] == 4
