import numpy as np
import pytest
import torch
from support import make

import wrenchbench
from wrenchbench.demonstrations.recorder import Recorder
from wrenchbench.envs.registry import EVALUATION_TASKS
from wrenchbench.envs.rollout import run_episode
from wrenchbench.policies import motion
from wrenchbench.policies.config import Deployment
from wrenchbench.policies.deployment.commands import to_commands
from wrenchbench.policies.modalities import WRENCHES
from wrenchbench.policies.muse.base import evened
from wrenchbench.policies.studies.catalogue import load_profile, load_studies


class Labels:
    """Plays an episode's training labels through the deployment path, as a perfect network would predict them.

    This is kinder than a network in two ways. The true wrench stands for the predicted one, even on pretraining tasks,
    where no network is taught it. And the recorded poses run ahead of a stalled tool, which makes the spring push.
    """

    def __init__(self, episode, settings, commanded=False):
        self.commanded = commanded
        self.poses, self.settings = episode.streams["proprio"].astype(float), settings
        if commanded:
            self.poses[1:, :10] = episode.streams["command"][:, :10]
        self.wrenches = WRENCHES.rows(episode.streams["finger_wrench"])

    def reset(self, instruction, seed):
        self.step, self.commands = 0, []

    def place(self, proprio):
        """The step of the episode that the next chunk follows on from."""
        return self.step

    def act(self, observation):
        if self.step % self.settings.executed_steps == 0:
            proprio = observation["proprio"].astype(float)
            ahead = (self.place(proprio) + np.arange(1, 17)).clip(0, len(self.poses) - 1)
            last = self.commands[-1] if self.commands else proprio
            self.commands = to_commands(
                motion.encode(self.poses[ahead], proprio),
                self.wrenches[ahead],
                proprio,
                last,
                self.settings,
                self.commanded,
            )
        self.step += 1
        return self.commands[(self.step - 1) % self.settings.executed_steps]


class NearestLabels(Labels):
    """Goes on from the nearest recorded pose, as a network would, and predicts `share` of the true wrench."""

    def __init__(self, episode, settings, share):
        super().__init__(episode, settings)
        self.wrenches = share * self.wrenches

    def place(self, proprio):
        return np.linalg.norm(self.poses[:, :3] - proprio[:3], axis=1).argmin()


PROFILE = load_profile("cpu")
ACHIEVED = sorted({*PROFILE.episodes["pretraining"], *PROFILE.episodes["finetuning"], *EVALUATION_TASKS})
COMMANDED = sorted({*PROFILE.visuotactile.tasks, *EVALUATION_TASKS})


@pytest.mark.parametrize(
    ("task", "commanded"), [(task, False) for task in ACHIEVED] + [(task, True) for task in COMMANDED]
)
def test_labels_with_the_true_wrench_succeed_through_the_deployment_path(task, commanded):
    settings = Deployment(stiffness=1000) if commanded else load_studies()["transfer"].recipes["muse"].deployment
    env, scores = Recorder(make(task, sensors=["proprio", "finger_wrench"], control="target")), []
    for seed in range(10 if task in EVALUATION_TASKS or "Peg" in task else 5):
        run_episode(env, wrenchbench.make_expert(env), seed)
        scores.append(run_episode(env, Labels(env.episode(seed), settings, commanded), seed).score)
    # A replay cannot answer a touch that comes a step early, and in a tilted bore one such touch is a jam.
    assert np.mean(scores) >= (0.6 if "Peg" in task and not commanded else 0.8)


@pytest.mark.parametrize(("task", "failure"), [("ConnectorInsert", "jammed"), ("SkewerZucchini", "not_pierced")])
def test_achieved_poses_stall_against_a_resistance_unless_the_wrench_is_predicted(task, failure):
    # Each chunk starts again from the achieved pose, so only the expected wrench can supply the 9 or 10 N.
    settings = load_studies()["transfer"].recipes["muse"].deployment
    env = Recorder(make(task, sensors=["proprio", "finger_wrench"], control="target", split="validation"))
    for seed in range(3):
        run_episode(env, wrenchbench.make_expert(env), seed)
        episode = env.episode(seed)
        assert run_episode(env, NearestLabels(episode, settings, share=1), seed).score == 1
        assert run_episode(env, NearestLabels(episode, settings, share=0), seed).failure == failure


def test_a_deployed_policy_sees_what_training_saw(study, monkeypatch):
    policy = wrenchbench.load_policy(study.cache / "out" / "muse.safetensors")
    network, contexts = policy.network, []
    monkeypatch.setattr("wrenchbench.policies.deployment.runtime.LARGEST", 0)  # a traced graph would not call the spy
    blend = network.blend_summaries
    monkeypatch.setattr(network, "blend_summaries", lambda seen, weight: contexts.append(seen) or blend(seen, weight))
    episode = study.sources("finetuning")[0][0].read(0)
    policy.reset(episode.instruction)
    for step, (proprio, wrench) in enumerate(
        zip(episode.streams["proprio"], episode.streams["finger_wrench"], strict=True)
    ):
        policy.act({"proprio": proprio, "finger_wrench": wrench, "wrist_rgb": episode.streams["wrist_rgb"][step // 4]})
    assert policy.predict_wrench().shape == (2, 96, 6)
    stored = study.corpus("finetuning", network)
    for sample in stored.samples[:8]:
        context = contexts[sample["step"] // policy.settings.executed_steps]
        torch.testing.assert_close(
            context.frames[0], torch.tensor(stored.latents[sample["frames"][:4]]).float(), atol=0.02, rtol=0
        )
        np.testing.assert_array_equal(context.past[0], sample["past"])
        np.testing.assert_array_equal(context.proprio[0], sample["proprio"])
        np.testing.assert_array_equal(context.wrenches[0], sample["wrenches"][:16])


def test_evening_keeps_the_net_wrench_and_the_squeeze_and_nothing_else():
    left, right = np.random.default_rng(0).normal(size=(2, 5, 6))
    new_left, new_right = np.split(evened(torch.tensor(np.hstack((left, right)))).numpy(), 2, axis=1)
    np.testing.assert_allclose(new_left + new_right, left + right)
    np.testing.assert_allclose(new_left - new_right, (left - right) * [1, 0, 0, 0, 0, 0])


def test_a_limited_load_is_carried_while_sliding_and_a_coming_release_ends_the_squeeze():
    proprio = np.array([0.5, 0, 0.2, 1, 0, 0, 0, 1, 0, 0.04, 1, 0, 0, 0, 1, 0])
    last, actions = proprio - 0.03 * np.eye(16)[2], np.tile([0, 0, 0, 0, 0, 0, 0.04], (16, 1))
    settings = Deployment(stiffness=2000, carry=1, carry_limit=8)
    resting = to_commands(actions, None, proprio, last, settings)[0]
    assert resting[2] == pytest.approx(0.2) and resting[9] < 0.03
    sliding = to_commands(actions + 2 * np.eye(7)[0], None, proprio, last, settings)[0]
    assert sliding[2] == pytest.approx(0.2 - 8 / 2000)
    actions[5:, 6] = 0.06
    assert to_commands(actions, None, proprio, last, settings)[0][9] > 0.045


def test_an_env_that_lacks_the_policys_sensors_is_explained(study):
    policy = wrenchbench.load_policy(study.cache / "out" / "muse.safetensors")
    with pytest.raises(wrenchbench.InputError, match=r"lacks finger_wrench.*'control': 'target'"):
        policy.act(make("VaseWipe", sensors=["proprio", "wrist_rgb"]).reset()[0])
    with pytest.raises(wrenchbench.InputError, match=r"shape \(64, 64, 3\).*'image_size': 96"):
        policy.act(make("VaseWipe", image_size=64).reset()[0])
