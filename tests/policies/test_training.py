import shutil
from dataclasses import replace

import h5py
import numpy as np
import pytest
import torch

from wrenchbench.demonstrations.episode import Episode
from wrenchbench.policies import motion
from wrenchbench.policies.checkpoint import Checkpoint
from wrenchbench.policies.config import Deployment, HeadConfig
from wrenchbench.policies.families import build_network
from wrenchbench.policies.modalities import WRENCHES
from wrenchbench.policies.muse import modes
from wrenchbench.policies.muse.config import TokenizerConfig
from wrenchbench.policies.muse.encoders import Tokenizer, embed_text
from wrenchbench.policies.muse.samples import Batches
from wrenchbench.policies.nn import diffusion
from wrenchbench.policies.nn.normalise import Standardiser, WrenchWhitener
from wrenchbench.policies.studies.catalogue import load_studies
from wrenchbench.policies.training import trainer
from wrenchbench.policies.training.samples import cut_samples

CPU = torch.device("cpu")


def predicted(network, context):
    noises = network.noises(np.random.default_rng(0), Deployment(), len(context.proprio))
    starts = (None if noise is None else torch.from_numpy(noise) for noise in noises)
    return network.predict(*starts, *context, history_weight=1.0, steps=4)


def load(study, name):
    return Checkpoint.load(study.cache / "out" / f"{name}.safetensors").network


def batch(study, network, **changes):
    corpora = [study.corpus(data, network) for data in ("finetuning", "pretraining")]
    config = study.sizes.finetuning.model_copy(update={"batch": 64, **changes})
    return Batches(corpora, network.config, config).draw(0, CPU, torch.float32)


def with_demonstrations_only(study, folder):
    shutil.copytree(study.cache / "demonstrations", folder / "demonstrations")
    return replace(study, cache=folder)


def same_weights(a, b):
    a, b = (Checkpoint.load(path).network.state_dict() for path in (a, b))
    return all(torch.equal(a[name], b[name]) for name in a)


def test_a_sample_lines_up_its_history_and_its_future():
    steps = np.arange(41.0)
    proprio = np.tile([0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0.0], (41, 1))
    proprio[:, 0], proprio[:, 9] = 0.002 * steps, steps
    wrench = np.broadcast_to(steps[:, None, None, None] * np.array([1, -1])[:, None, None], (41, 2, 6, 6))
    streams = {"proprio": proprio, "finger_wrench": wrench, "slipping": np.isin(np.arange(40), (4, 26))}
    samples = cut_samples(Episode(0, "", 1.0, "", streams, {}), force=WRENCHES)
    assert list(samples["step"]) == [0, 8, 12, 16, 20, 24, 28, 32, 36]
    sample = samples[4]
    assert list(sample["frames"]) == [2, 3, 4, 5, 6, 7, 8, 9]
    assert list(sample["past"][:, 6]) == list(range(19, 3, -1)) and list(sample["actions"][:, 6]) == list(range(21, 37))
    np.testing.assert_allclose(motion.displacements(sample["actions"].copy())[:, 0], 0.002 * steps[1:17], rtol=1e-5)
    assert list(sample["wrenches"][:, 0, 0]) == list(range(5, 37)) == list(-sample["wrenches"][:, 0, 6])
    assert list(sample["weights"] == 1) == [True] * 6 + [False] * 10
    assert list(samples[-1]["weights"] == 1) == [True] * 4 + [False] * 12


def test_commanded_labels_leave_the_rest_of_a_sample_alone(study):
    episode = study.sources("finetuning")[0][0].read(0)
    achieved, commanded = (cut_samples(episode, None, commanded) for commanded in (False, True))
    assert [name for name in achieved.dtype.names if not np.array_equal(achieved[name], commanded[name])] == ["actions"]


@pytest.mark.parametrize(
    ("model", "forces_of", "commands", "same"),
    [
        ("muse", ["WhiteboardWipe"], True, True),
        ("diffusion_policy", ["WhiteboardWipe"], True, True),
        ("muse", ["VaseWipe"], False, False),
        ("no_ft", ["WhiteboardWipe", "VaseWipe"], True, True),
        ("tuned_compliance", ["WhiteboardWipe", "VaseWipe"], False, True),
        ("tuned_compliance", [], True, False),
    ],
)
def test_garbage_in_what_is_withheld_changes_no_weight(study, tmp_path, model, forces_of, commands, same):
    copy = with_demonstrations_only(study, tmp_path)
    stores = [store for role in ("pretraining", "finetuning") for store, _ in copy.sources(role)]
    paths = [path for store in stores for path in store.folder.glob("*.h5")]
    assert len(paths) == 6
    for path in paths:
        with h5py.File(path, "r+") as file:
            assert not {"wrist_wrench", "joint_state"} & set(file["streams"])
            for name in ["action"] + ["command"] * commands + ["finger_wrench"] * (path.parent.name in forces_of):
                file["streams"][name][...] = np.random.default_rng(0).normal(0, 50, file["streams"][name].shape)
    built, clean = (each.build([model], each.cache / "out", workers=1)[model] for each in (copy, study))
    assert same_weights(built, clean) == same


def test_interrupted_training_resumes_to_the_same_weights(study, tmp_path, monkeypatch):
    copy, draw, drawn = with_demonstrations_only(study, tmp_path), Batches.draw, []

    def interrupted_once(self, step, **options):
        drawn.append(step)
        if len(drawn) == 10:
            raise KeyboardInterrupt
        return draw(self, step, **options)

    monkeypatch.setattr(trainer, "SAVE_EVERY", 0.0)
    monkeypatch.setattr(Batches, "draw", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        copy.build(["muse"], tmp_path / "out", workers=1)
    built = copy.build(["muse"], tmp_path / "out", workers=1)
    assert drawn == [0, 1, 2, 3, 4, 5, 0, 1, 2, 3, 4, 3, 4, 5]  # each is drawn a step ahead
    assert same_weights(built["muse"], study.cache / "out" / "muse.safetensors")


def test_training_seeds_share_no_diffusion_noise(study, tmp_path, monkeypatch):
    network, draws = load(study, "pretrain_only").requires_grad_(True), []
    losses = type(network).losses
    monkeypatch.setattr(type(network), "losses", lambda *args: draws.append(torch.rand(()).item()) or losses(*args))
    for seed in (0, 1):
        config = study.sizes.pretraining.model_copy(update={"seed": seed})
        trainer.train(network, Batches([study.corpus("pretraining", network)], network.config, config), tmp_path / "p")
    assert len(set(draws)) == 2 * config.steps


def test_a_changed_setting_is_trained_anew(study, tmp_path):
    profile = study.sizes.model_copy(update={"pretraining": study.sizes.pretraining.model_copy(update={"seed": 1})})
    built = replace(study, sizes=profile).build(["muse"], tmp_path, workers=1)
    assert not same_weights(built["muse"], study.cache / "out" / "muse.safetensors")


@pytest.mark.parametrize("name", ["muse", "diffusion_policy"])
def test_force_is_heard_only_where_it_is_present(study, name):
    network = load(study, name)
    context, future = batch(study, network, wrench_dropout=0.0)
    assert torch.equal(context.has_wrenches, future.has_wrenches) and 0 < context.has_wrenches.sum() < 64
    changed = (network.summarise(context._replace(wrenches=context.wrenches + 5)) != network.summarise(context)).any(
        dim=1
    )
    assert torch.equal(changed, context.has_wrenches)

    def wrench_loss(rows):
        torch.manual_seed(0)
        return network.losses(context, future._replace(wrenches=future.wrenches + 5 * rows[:, None, None, None]))[
            "wrench"
        ]

    assert wrench_loss(torch.zeros(64)) == wrench_loss(~future.has_wrenches) != wrench_loss(future.has_wrenches)


def test_adapters_change_nothing_until_their_gates_open(study):
    network = build_network(load(study, "muse").config)
    context, _ = batch(study, load(study, "muse"))
    closed = network.summarise(context)
    for adapter in network.adapters.values():
        adapter.gate.data += 1
    opened = network.summarise(context)
    network.adapters.clear()
    assert torch.equal(network.summarise(context), closed) and not torch.equal(opened, closed)


@pytest.mark.parametrize(
    ("early", "late", "unchanged"),
    [
        ("none", "cross_attention", True),
        ("none", "film", True),
        ("additive", "cross_attention", True),
        ("linear", "none", False),
        ("tokens", "none", False),
    ],
)
def test_adding_adapters_leaves_the_pretrained_outputs_alone_until_they_learn(study, early, late, unchanged):
    pretrained = load(study, "pretrain_only")
    changes = {"force": True, "early_fusion": early, "late_fusion": late}
    network = build_network(pretrained.config.model_copy(update=changes))
    assert not network.load_state_dict(pretrained.state_dict(), strict=False).unexpected_keys
    context, future = batch(study, load(study, "muse"))

    def outputs(network, context):
        return predicted(network, context)[0]

    assert torch.equal(outputs(network, context), outputs(pretrained, context)) == unchanged
    sum(network.losses(context, future).values()).backward()
    torch.optim.SGD(network.parameters(), 1.0).step()
    assert not torch.equal(outputs(network, context), outputs(network, context._replace(wrenches=-context.wrenches)))


@pytest.mark.parametrize("name", ["muse", "diffusion_policy"])
def test_the_history_weight_runs_from_masked_to_given(study, name):
    network = load(study, name)
    context, _ = batch(study, network)
    given = network.summarise(context)
    masked = network.summarise(context._replace(has_wrenches=torch.zeros(64, dtype=torch.bool)))
    assert (given - masked).abs().max() > 1e-3
    for weight in (0, 0.25, 1):
        torch.testing.assert_close(network.blend_summaries(context, weight), (1 - weight) * masked + weight * given)


@pytest.mark.parametrize("share", [0.1, 0.9])
def test_the_replay_share_is_that_of_the_batch(study, share):
    _, future = batch(study, load(study, "muse"), batch=2000, replay_share=share)
    assert (~future.has_wrenches).float().mean() == pytest.approx(share, abs=0.03)


def test_the_wrench_encoder_is_causal(study):
    network = load(study, "muse")
    history = torch.randn(1, 16, 6, 12)
    later = history.clone()
    later[:, 8:, :, :6] += 1
    changed = network.wrench_encoder(history, torch.tensor([True])) != network.wrench_encoder(
        later, torch.tensor([True])
    )
    assert changed.any(dim=2)[0].tolist() == [False, False, True, True] + [False] * 4


@pytest.mark.parametrize(
    ("mode", "actions_shown", "shown_share", "losses"),
    [
        (0, False, (0.05, 0.3), {"video"}),
        (1, True, (0.05, 0.3), {"video"}),
        (2, False, (0.05, 0.3), {"video", "action", "wrench"}),
        (3, False, (0, 0), {"action", "wrench"}),
        (4, False, (1, 1), {"action", "wrench"}),
    ],
)
def test_each_mode_shows_and_asks_what_the_paper_says(study, mode, actions_shown, shown_share, losses):
    weights = tuple(np.eye(5)[mode].tolist())
    draw = modes.draw(weights, 200, 64, CPU)
    assert (draw.shows_actions == actions_shown).all() and shown_share[0] <= draw.shown.float().mean() <= shown_share[1]
    network = load(study, "muse")
    network.config = network.config.model_copy(update={"mode_weights": weights})
    assert {name for name, loss in network.losses(*batch(study, network)).items() if loss > 0} == losses


def test_muse_predicts_actions_wrenches_and_frames(study):
    network = load(study, "muse")
    context, future = batch(study, network, batch=2000)
    assert 0.07 < (~context.has_text).float().mean() < 0.13
    actions, wrenches = predicted(network, context)
    assert actions.shape == (2000, 16, 7) and wrenches.shape == (2000, 16, 6, 12)
    assert network.predict_frames(context, 2).shape == network.stem.fold(future.frames).shape


def test_diffusion_learns_both_modes_of_a_conditional_distribution():
    torch.manual_seed(0)
    head = diffusion.ChunkHead(1, 1, HeadConfig(width=32, depth=2))
    optimiser = torch.optim.Adam(head.parameters(), 5e-3)
    for _ in range(400):
        centre = torch.randint(2, (128, 1)) * 1.0
        clean = (centre + torch.randn(128, 1).sign())[:, None].expand(-1, 16, 1)
        optimiser.zero_grad()
        diffusion.squared_error(head, clean, centre).mean().backward()
        optimiser.step()
    samples = diffusion.sample(head, torch.randn(400, 16, 1), torch.ones(400, 1), 20).mean(dim=(1, 2))
    assert 0.25 < (samples > 1).float().mean() < 0.75 and ((samples - 1).abs() - 1).abs().median() < 0.2


def test_constant_channels_normalise_to_finite_values():
    values = torch.randn(500, 12) * (torch.arange(12) % 2) + 20
    for scale in (Standardiser(12, 0.01), WrenchWhitener()):
        scale.fit(values)
        assert scale(values).isfinite().all() and scale(values).mean(0).abs().max() < 1e-3
        torch.testing.assert_close(scale.inverse(scale(values)), values)
    tokenizer = Tokenizer(TokenizerConfig(image_size=8, patch=4, channels=3))
    tokenizer.fit([torch.full((5, 8, 8, 3), 7, dtype=torch.uint8)])
    assert tokenizer(torch.zeros(1, 8, 8, 3, dtype=torch.uint8)).isfinite().all()


def test_a_tokenizer_fitted_clip_by_clip_centres_and_decorrelates_all_the_frames():
    frames = (torch.rand(60, 8, 8, 3) * torch.linspace(20, 255, 60)[:, None, None, None]).to(torch.uint8)
    tokenizer = Tokenizer(TokenizerConfig(image_size=8, patch=4, channels=3))
    tokenizer.fit(frames.split(7))
    latents = tokenizer(frames).flatten(0, 2)
    assert latents.mean(0).abs().max() < 1e-4
    torch.testing.assert_close(torch.corrcoef(latents.T), torch.eye(3), atol=1e-4, rtol=0)
    assert latents.var(0).mean() == pytest.approx(1, abs=1e-4)


def test_instructions_ignore_case_and_keep_word_order():
    config = load_studies()["transfer"].sizes.network
    cup = embed_text("red cup on white saucer", config)
    np.testing.assert_array_equal(embed_text("  Red cup, on WHITE saucer.", config), cup)
    assert 0.2 < np.corrcoef(embed_text("white cup on red saucer", config), cup)[0, 1] < 0.9
