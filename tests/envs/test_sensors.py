"""A sensor is declared once, and everything else follows from its declaration."""

import importlib.util
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

import wrenchbench

TABLE = "\n_DECLARATIONS = (\n"
NEW_SENSORS = (
    "Sensor(name='height', kind=Kind.STEP, shape=(1,), privileged=True, on_real_rig=lambda config: False,"
    " read=lambda rig, sizes: rig.proprio[2:3].astype(np.float32)),"
    "Sensor(name='wrist_negative', kind=Kind.CAMERA, shape=(3,), dtype=np.uint8, bounds=(0, 255), camera='wrist',"
    " read=lambda rig, sizes: 255 - rig.frame('wrist', *sizes.image_shape),"
    " on_real_rig=lambda config: 'wrist' in config.cameras),"
)
SENSORS = ["proprio", "wrist_rgb", "height", "wrist_negative"]


def rig_file(cameras=(), fingers=None, gels=None):
    return SimpleNamespace(cameras=cameras, fingers=fingers, gels=gels)


@pytest.mark.parametrize(
    ("devices", "further"),
    [
        ({}, set()),
        ({"cameras": ["external"], "fingers": object()}, {"external_rgb", "finger_wrench"}),
        ({"gels": [SimpleNamespace(calibration="a"), SimpleNamespace(calibration=None)]}, {"tactile_rgb"}),
        ({"gels": [SimpleNamespace(calibration="a")] * 2}, {"tactile_rgb", "tactile_depth"}),
    ],
)
def test_a_real_rig_offers_the_sensors_that_it_has_devices_for(devices, further):
    from wrenchbench.envs.real.make import available_sensors

    assert set(available_sensors(rig_file(**devices))) == {"proprio", "wrist_wrench", "joint_state"} | further


@pytest.mark.slow
def test_a_declaration_is_all_that_a_new_sensor_needs(tmp_path):
    """This file runs as a script, since every module must see the new sensors from its import on."""
    subprocess.run([sys.executable, __file__, tmp_path], check=True)


def declare_new_sensors():
    """Imports envs/sensors.py as if NEW_SENSORS were in its table. No line moves, so numba's cache stays valid."""
    spec = importlib.util.find_spec("wrenchbench.envs.sensors")
    source = Path(spec.origin).read_text("utf-8")
    assert source.count(TABLE) == 1
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module
    exec(compile(source.replace(TABLE, f"{TABLE.rstrip()}{NEW_SENSORS}\n"), spec.origin, "exec"), vars(module))
    return module


def assert_new_sensors_agree(values):
    np.testing.assert_array_equal(values["height"][..., 0], values["proprio"][..., 2])
    np.testing.assert_array_equal(values["wrist_negative"], 255 - values["wrist_rgb"])


def follow_new_sensors(folder):
    sensors = declare_new_sensors()
    import h5py
    from pyarrow import parquet

    from wrenchbench.demonstrations.collect import collect
    from wrenchbench.demonstrations.formats.convert import export_dataset
    from wrenchbench.envs.real.make import available_sensors

    assert set(sensors.PRIVILEGED) == {"height", "state"}
    assert set(available_sensors(rig_file(cameras=["wrist"]))) & set(SENSORS) == set(SENSORS) - {"height"}

    name = wrenchbench.env_id("InsertHDMI")
    options = {"sensors": SENSORS, "image_size": 16}
    for env in (gymnasium.make(name, **options), gymnasium.make_vec(name, 2, **options)):
        env.reset(seed=0)
        observation = env.step(env.action_space.sample())[0]
        assert observation in env.observation_space
        assert_new_sensors_agree(observation)

    store = collect("InsertHDMI", 1, folder, workers=1, **options)
    episode = store.read(store.seeds()[0])
    assert episode.stride("wrist_negative") == sensors.STEPS_PER_FRAME
    assert_new_sensors_agree(episode.observations())
    assert_new_sensors_agree(wrenchbench.EpisodeDataset(store.folder, SENSORS, cache=folder / "cache")[9])

    export_dataset("robomimic", store.folder, folder / "robomimic.hdf5")
    with h5py.File(folder / "robomimic.hdf5") as file:
        assert_new_sensors_agree({name: values[()] for name, values in file["data/demo_0/obs"].items()})

    export_dataset("lerobot", store.folder, folder / "lerobot")
    table = parquet.read_table(folder / "lerobot/data/chunk-000/file-000.parquet")
    np.testing.assert_array_equal(table["observation.height"], episode.streams["height"][:-1, 0])
    assert "observation.images.wrist_negative" in table.column_names


if __name__ == "__main__":
    follow_new_sensors(Path(sys.argv[1]))
