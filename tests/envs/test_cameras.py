import mujoco
import numpy as np
import pytest
from support import make

import wrenchbench
from wrenchbench.benchmarks.checks.conformity import play_expert
from wrenchbench.envs.sim.rendering.camera import Cameras
from wrenchbench.envs.sim.world import World


@pytest.mark.parametrize("task", wrenchbench.tasks())
@pytest.mark.parametrize("camera", ["wrist", "external"])
def test_depth_agrees_with_mujocos_rays(task, camera):
    env = make(task, sensors=["proprio"], split="test")
    list(play_expert(env, 0, 40))
    rig = env.unwrapped.rig
    (height, width) = (48, 64)
    model = rig.world.model
    data = rig.world.data
    focal = height / 2 / np.tan(np.radians(model.camera(camera).fovy[0]) / 2)
    rows, columns = np.mgrid[:height, :width] + 0.5
    rays = np.dstack(((columns - width / 2) / focal, (height / 2 - rows) / focal, -np.ones_like(rows))).reshape(-1, 3)
    rays = rays @ data.camera(camera).xmat.reshape(3, 3).T
    geoms = np.empty(len(rays), np.int32)
    distances = np.empty(len(rays))
    groups = np.array([1, 1, 1, 0, 0, 0], np.uint8)
    mujoco.mj_multiRay(
        model, data, data.camera(camera).xpos, rays.ravel(), groups, True, -1, geoms, distances, None, len(rays), 100.0
    )
    depth, seen = (image.ravel() for image in rig.cameras.depth(camera, height, width))
    np.testing.assert_array_equal(seen < 0, geoms < 0)
    np.testing.assert_allclose(depth[seen >= 0], distances[seen >= 0], atol=1e-7)


@pytest.mark.parametrize("task", ["BentBore", "CrustScrape"])
def test_only_a_cutaway_tells_twins_apart(task):
    env = make(task, sensors=["proprio"])
    images = {False: [], True: []}
    for twin in (False, True):
        env.reset(seed=0, options={"twin": twin})
        rig = env.unwrapped.rig
        for cutaway, own in images.items():
            own.append(Cameras(rig.world, cutaway).snapshot(rig.external, 192, 256))
    assert np.not_equal(*images[False]).any(axis=-1).sum() <= 2
    assert np.not_equal(*images[True]).any(axis=-1).sum() > 20


def test_row_zero_is_on_top_and_only_portraits_have_shadows():
    world = World(
        """<worldbody><camera name="above" pos=".6 0 .6" fovy="40"/>
        <geom size=".03" pos=".6 .1 .1" rgba="1 0 0 1"/><geom size=".03" pos=".72 0 .1" rgba="0 0 1 1"/></worldbody>""",
        480,
    )
    world.texture("wood")[:] = 200
    world.qpos[:2] = 0, -1.5
    mujoco.mj_forward(world.model, world.data)
    snapshot = Cameras(world).snapshot("above", 360, 480)
    portrait = Cameras(world).portrait("above")
    red, blue = (np.argwhere((snapshot[..., c] > 0) & (snapshot[..., 1] == 0)).mean(axis=0) for c in (0, 2))
    focal = 180 / np.tan(np.radians(20))
    np.testing.assert_allclose([red, blue], [(179.5 - focal * 0.2, 239.5), (179.5, 239.5 + focal * 0.24)], atol=1.5)
    light = world.model.light_pos[0]
    x, y, _ = light + (np.array([0.72, 0, 0.1]) - light) * light[2] / (light[2] - 0.1)
    shadow = round(180 - focal * y / 0.6), round(240 + focal * (x - 0.6) / 0.6)
    assert portrait[shadow][1] < 0.7 * snapshot[shadow][1] and portrait[350, 10, 1] == snapshot[350, 10, 1]


def test_frames_are_held_between_captures_and_show_the_ink_going():
    env = make("VaseWipe", sensors=["wrist_rgb", "external_rgb"], image_size=192)
    frames = [step[1] for step in play_expert(env, 0)]
    changes = [not np.array_equal(frames[i]["wrist_rgb"], frames[i - 1]["wrist_rgb"]) for i in range(1, 12)]
    assert changes == [False, False, True, False] * 2 + [False, False, True]
    rig = env.unwrapped.rig
    assert (rig.world.texture("surface")[..., 1] < 150).sum() < 0.1 * len(rig.task.drawing.ink)
    red, green, blue = frames[0]["external_rgb"].astype(int).transpose(2, 0, 1)
    assert ((red > 2 * green) & (blue > 3 * green)).sum() > 10
