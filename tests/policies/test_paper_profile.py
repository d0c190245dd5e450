"""The paper profile's code paths, on randomly initialised stand-ins for the pretrained models."""

import json
import string

import diffusers
import pytest
import torch
import transformers
import yaml
from safetensors.torch import save_file

import wrenchbench
from wrenchbench.envs.rollout import prepare
from wrenchbench.policies.families import build_network
from wrenchbench.policies.nn.layers import Block
from wrenchbench.policies.nn.pretrained import load_mar_blocks
from wrenchbench.policies.studies.catalogue import load_profile, load_studies
from wrenchbench.policies.vt_muse.config import VitConfig
from wrenchbench.policies.vt_muse.parts import Vit
from wrenchbench.policies.vt_muse.sizes import VtMuseSizes
from wrenchbench.policies.vt_muse.study import VtMuseStudy

pytestmark = pytest.mark.slow

TORCH_TO_MAR = {
    "self_attn.in_proj_": "attn.qkv.",
    "self_attn.out_proj": "attn.proj",
    "linear1": "mlp.fc1",
    "linear2": "mlp.fc2",
}


def save_mar(path, width, heads):
    """Writes torch's own transformer layers under MAR's names, and returns them."""
    layers, tensors = [], {}
    for part in ("encoder", "decoder"):
        layer = torch.nn.TransformerEncoderLayer(
            width, heads, 4 * width, 0.0, "gelu", batch_first=True, norm_first=True
        )
        for name, parameter in layer.named_parameters():
            parameter.data += 0.02 * torch.randn_like(parameter)
            for old, new in TORCH_TO_MAR.items():
                name = name.replace(old, new)
            tensors[f"{part}_blocks.0.{name}"] = parameter.data
        layers.append(layer)
    save_file(tensors, path)
    return torch.nn.Sequential(*layers)


def test_mar_weights_give_the_function_that_they_were_saved_from(tmp_path):
    reference, tokens = save_mar(tmp_path / "mar.safetensors", 32, 4), torch.randn(2, 5, 32)
    blocks = torch.nn.ModuleList(Block(32, 4, 4, "gelu") for _ in range(2))
    load_mar_blocks(blocks, str(tmp_path / "mar.safetensors"))
    torch.testing.assert_close(blocks[1](blocks[0](tokens)), reference(tokens))
    with pytest.raises(wrenchbench.InputError, match="not a MAR checkpoint of this width"):
        load_mar_blocks(torch.nn.ModuleList([Block(16, 4, 4, "gelu")]), str(tmp_path / "mar.safetensors"))
    with pytest.raises(wrenchbench.InputError, match="No file"):
        load_mar_blocks(blocks, str(tmp_path / "absent.safetensors"))


def test_the_backbone_has_mar_larges_size():
    with torch.device("meta"):
        network = build_network(load_profile("paper").network)
    assert network.stem.tokens == 1024
    assert sum(parameter.numel() for parameter in network.blocks.parameters()) == 32 * (12 * 1024**2 + 13 * 1024)


def test_a_step_of_each_stage_at_full_width_and_reduced_depth(tmp_path):
    shape = {"block_out_channels": [4] * 5, "norm_num_groups": 2, "latent_channels": 16, "layers_per_block": 1}
    blocks = {"down_block_types": ["DownEncoderBlock2D"] * 5, "up_block_types": ["UpDecoderBlock2D"] * 5}
    diffusers.AutoencoderKL(**shape, **blocks).save_pretrained(tmp_path / "kl16")
    words = [letter + end for letter in string.ascii_lowercase for end in ("", "</w>")]
    vocabulary = {word: index for index, word in enumerate([*words, "<|startoftext|>", "<|endoftext|>"])}
    text = transformers.CLIPTextConfig(vocab_size=54, num_hidden_layers=1, bos_token_id=52, eos_token_id=53)
    transformers.CLIPTextModel(text).save_pretrained(tmp_path / "clip")
    (tmp_path / "clip" / "vocab.json").write_text(json.dumps(vocabulary))
    (tmp_path / "clip" / "merges.txt").write_text("#version: 0.2\n")
    (tmp_path / "clip" / "tokenizer_config.json").write_text('{"tokenizer_class": "CLIPTokenizer"}')
    mar = save_mar(tmp_path / "mar.safetensors", 1024, 16)

    values = load_profile("paper").model_dump(mode="json")
    values["episodes"] = {"pretraining": {"ThrowInBin": 1}, "finetuning": {"VaseWipe": 1}}
    network = values["network"]
    network["tokenizer"]["vae"] = str(tmp_path / "kl16")
    network |= {"text_encoder": str(tmp_path / "clip"), "backbone": str(tmp_path / "mar.safetensors")}
    network |= {"layers": 2, "adapters": 1, "summary_depth": 1}
    for head in ("action_head", "wrench_head", "video_head"):
        network[head]["depth"] = 1
    for stage in ("pretraining", "finetuning"):
        values[stage] |= {"steps": 1, "batch": 2, "warmup": 1}
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(values))

    built = load_studies(str(tmp_path / "mine.yaml"), cache=tmp_path)["transfer"].build(["muse"], tmp_path, 1)
    env, policy = prepare(wrenchbench.load_policy(built["muse"]), "VaseWipe", "validation")
    moved = (policy.network.blocks[1].mlp[1].weight - mar[1].linear1.weight).abs().max()
    assert 1e-4 < moved < 4e-4  # two steps of Adam at 1e-4, away from MAR's weights
    observation, info = env.reset(seed=0)
    policy.reset(info["instruction"])
    assert observation["wrist_rgb"].shape == (256, 256, 3) and policy.act(observation) in env.action_space


SMALL_VIT = {"shape": (32, 32), "patch": (8, 8), "width": 32, "layers": 4, "heads": 4, "mlp_ratio": 2}


def save_vit(folder):
    sizes = {"hidden_size": 32, "num_hidden_layers": 4, "num_attention_heads": 4, "intermediate_size": 64}
    vit = transformers.ViTForImageClassification(transformers.ViTConfig(image_size=32, patch_size=8, **sizes))
    for parameter in vit.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    vit.save_pretrained(folder)
    return vit.vit.eval(), str(folder / "model.safetensors")


def test_vit_weights_give_the_function_that_they_were_saved_from(tmp_path):
    (reference, name), images = save_vit(tmp_path), torch.randint(256, (2, 32, 32, 3), dtype=torch.uint8)
    vit = Vit(VitConfig(**SMALL_VIT, activation="gelu", weights=name), 8)
    vit.fit(images)
    expected = reference(images.movedim(3, 1) / 127.5 - 1).last_hidden_state[:, 0]
    torch.testing.assert_close(vit(images), vit.project(expected), atol=1e-3, rtol=0)
    for other in ({"layers": 5}, {"layers": 3}, {"width": 16}):
        with pytest.raises(wrenchbench.InputError, match="not a ViT of these sizes"):
            Vit(VitConfig(**SMALL_VIT | other, weights=name), 8).fit(images)


def test_a_step_of_each_visuotactile_stage_trains_only_the_last_three_blocks(tmp_path):
    _, name = save_vit(tmp_path / "vit")
    values = load_profile("paper").visuotactile.model_dump() | {"groups": {"toy": {"InsertHDMI": 1}}, "labelled": 1}
    values["senses"] |= {"image_size": 64, "tactile_shape": (24, 32)}
    for part in ("vision", "touch"):
        values["encoder"][part] |= SMALL_VIT | {"weights": name}
        values["policy"][part]["weights"] = None
    values["encoder"]["width"] = values["policy"]["transformer"]["width"] = 32
    for training in values["training"].values():
        training |= {"steps": 1, "batch": 2, "warmup": 1, "learning_rate": 0.01}
    built = VtMuseStudy(VtMuseSizes(**values), load_studies()["visuotactile"].recipes, tmp_path).build(
        ["vt_muse"], tmp_path, 1, ["InsertHDMI"]
    )
    env, policy = prepare(wrenchbench.load_policy(built["vt_muse"], "InsertHDMI"), "InsertHDMI", "validation")
    start = Vit(policy.memory.network.config.touch, 32)
    start.fit(None)
    trained = policy.memory.network.touch.state_dict()
    moved = {key for key, value in start.state_dict().items() if (value - trained[key]).abs().max() > 2e-3}
    assert {key[:8] if "blocks" in key else key[:4] for key in moved} == {
        "blocks.1",
        "blocks.2",
        "blocks.3",
        "norm",
        "proj",
    }
    observation, _ = env.reset(seed=0)
    assert "external_rgb" in observation and policy.act(observation) in env.action_space
