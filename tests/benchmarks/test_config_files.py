"""Suite and profile files."""

import pytest

import wrenchbench
from wrenchbench.benchmarks.suites.schema import load_suite
from wrenchbench.policies.studies.catalogue import PROFILES, load_profile

pytestmark = pytest.mark.usefixtures("users_folder")


@pytest.mark.parametrize(
    ("load", "text", "message"),
    [
        (load_suite, "extends: scooping\nepisdoes: 5", "Unknown key 'episdoes'. Did you mean 'episodes'"),
        (load_suite, "extends: scooping\nepisodes: many", "episodes: Input should be a valid integer.*not 'many'"),
        (load_suite, "extends: scooping\nepisodes: yes", "episodes is no switch"),
        (load_suite, "extends: scoping", "extends: 'scoping'. Did you mean 'scooping'"),
        (load_suite, "title: a\ntasks: [vasewipe]", "tasks.0: Unknown task 'vasewipe'. Did you mean 'VaseWipe'"),
        (load_suite, "title: a\nmethods: {mues: b}", "methods: 'mues'. Did you mean 'muse'"),
        (load_suite, "title: a\npolicies: {muse: 'a:b'}", "two methods are called 'muse'"),
        (
            load_suite,
            "title: a\nlearners: {b: {sorce: 'c:d'}}",
            "learners.b: Unknown key 'sorce'. Did you mean 'source'",
        ),
        (load_suite, "title: a\nlearners: {b: {source: 'c:d', stages: [adopt]}}", "stages.0: .*Did you mean 'adapt'"),
        (load_suite, "title: a\ntitle: b", "'title' comes a second time on line 2"),
        (load_suite, "title: " + "[" * 5000, "nested over 32 deep"),
        (load_suite, "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)), "200000"),
        (load_suite, "&a [*a]", "200000 values"),
        (load_suite, "", "top level: Input should be a valid dictionary"),
        (load_profile, "extends: cpu\nnetwork: {tokenizer: {patches: 8}}", "network.tokenizer: .*mean 'patch'"),
        (load_profile, "extends: cpu\nepisodes: {pretrain: {}}", "episodes.pretrain: .*Did you mean 'pretraining'"),
        (load_profile, "extends: cpu\nvisuotactile: {latent: {mlp_ration: 2}}", "visuotactile: .*mean 'mlp_ratio'"),
        (load_profile, "extends: cpu\nscooping: {network: {widht: 2}}", "scooping: network .*mean 'width'"),
    ],
    ids=lambda value: str(value)[-20:] if isinstance(value, str) else "",
)
def test_a_mistake_in_yaml_names_the_file_the_key_and_the_nearest_valid_one(load, text, message, tmp_path):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(wrenchbench.InputError, match=f"mine.yaml.*{message}"):
        load("mine.yaml")


def test_every_profile_is_valid():
    assert [load_profile(name).network.tokenizer.grid for name in PROFILES] == [8, 16]
