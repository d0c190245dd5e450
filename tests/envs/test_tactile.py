"""The gels against geometry and known loads."""

import math

import mujoco
import numpy as np
import pytest
from support import make

import wrenchbench
from wrenchbench.benchmarks.checks.conformity import as_bytes, play_expert
from wrenchbench.envs.env import WrenchEnv
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.rendering import gel
from wrenchbench.envs.sim.rendering.tactile import untouched_images
from wrenchbench.envs.sim.rig import SimRig
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import DOWN

ROWS = 240
COLUMNS = 320
DOWNWARDS, ACROSS = np.meshgrid(
    (np.arange(ROWS) + 0.5 - ROWS / 2) * gel.HEIGHT / ROWS,
    (np.arange(COLUMNS) + 0.5 - COLUMNS / 2) * gel.WIDTH / COLUMNS,
    indexing="ij",
)
RADIUS = 0.012
# Each is 24 mm wide between the pads, and 3 mm towards the fingertips.
SHAPES = {
    "sphere": f'size="{RADIUS}" pos="0 0 .003"',
    "cylinder": f'type="cylinder" size="{RADIUS} .02" pos="0 0 .003" euler="90 0 0"',
    "edge": f'type="box" size="{RADIUS / 2**0.5} .02 {RADIUS / 2**0.5}" pos="0 0 .003" euler="0 45 0"',
    "block": f'type="box" size="{RADIUS} .02 .02"',
}


def holding(shape, grip=20.0):
    class Holding(Task):
        max_steps = 1000
        state_size = 1
        instruction = ""
        starts_holding = True
        mjcf = f"""<option gravity="0 0 0"/>
          <worldbody><body name="thing" childclass="object">
            <freejoint/><geom {SHAPES[shape]} mass=".05"/>
          </body></worldbody>"""

        def __init__(self, rng, held_out):
            pass

        def arrange(self, world):
            world.place("thing", (0.5, 0.0, 0.2), DOWN)
            world.place_hand(np.array([0.5, 0.0, 0.2]), DOWN, 2 * RADIUS)

        def judge(self, world):
            return Verdict()

        def state(self, world):
            return np.zeros(1)

    sensors = ["proprio", "tactile_depth", "tactile_rgb"]
    env = WrenchEnv(SimRig(Holding), sensors, tactile_shape=(ROWS, COLUMNS), grip_force=grip, stiffness=2e4)
    env.reset(seed=0)
    return env, settle(env)


def settle(env):
    return [env.step(np.zeros(7))[0] for _ in range(8)][-1]


def markers_in(image):
    """The centre of darkness in each marker's share of an image, in metres."""
    dark = image.max(axis=2) < 60
    rows, columns = (
        np.floor(side / pitch + 0.5) for side, pitch in ((DOWNWARDS, gel.HEIGHT / 7), (ACROSS, gel.WIDTH / 9))
    )
    cells = [dark & (rows == row) & (columns == column) for row in range(-3, 4) for column in range(-4, 5)]
    return np.array([(DOWNWARDS[cell].mean(), ACROSS[cell].mean()) for cell in cells])


@pytest.mark.parametrize("shape", ["sphere", "cylinder", "edge"])
def test_the_patch_is_what_geometry_predicts(shape):
    _, observation = holding(shape)
    depth = observation["tactile_depth"][0]
    pressed = RADIUS - observation["proprio"][9] / 2
    distance = np.hypot(DOWNWARDS * (shape == "sphere"), ACROSS - 0.003)
    sag = distance if shape == "edge" else RADIUS - np.sqrt(np.maximum(RADIUS**2 - distance**2, 0))
    overlap = pressed - sag
    reach = pressed if shape == "edge" else math.sqrt(pressed * (2 * RADIUS - pressed))
    assert 0.001 < pressed < 0.002
    np.testing.assert_allclose(depth[overlap > 0.0007], overlap[overlap > 0.0007], atol=2e-5)
    assert (depth > overlap - 2e-5).all()
    # Beyond the overlap, the gel is drawn down in a skirt that soon fades.
    rim = np.abs(distance - reach - 0.0003) < 0.0001
    far = distance > reach + 0.004
    assert 3e-5 < depth[rim].min() < depth[rim].max() < 2e-4 and depth[far].max() < 1e-5


@pytest.mark.parametrize("shape", SHAPES)
def test_depth_rises_with_the_grip_and_the_fingers_mirror_each_other(shape):
    depths = [holding(shape, grip)[1]["tactile_depth"] for grip in (2.0, 5.0, 10.0, 20.0, 30.0)]
    assert (np.diff([depth.max() for depth in depths]) > 5e-5).all()
    left, right = depths[3]
    np.testing.assert_allclose(left, right[:, ::-1], atol=2e-5)
    assert shape == "block" or np.abs(left - right).max() > 5e-4


@pytest.mark.parametrize("task", ["PickPlace", "LiftBottle"])
def test_without_contact_the_gel_is_flat_and_its_markers_rest(task):
    observation, _ = make(task, sensors=["tactile_depth", "tactile_rgb"]).reset(seed=0)
    assert observation["tactile_depth"].shape == (2, 24, 32) and not observation["tactile_depth"].any()
    np.testing.assert_array_equal(observation["tactile_rgb"], untouched_images(24, 32))


@pytest.mark.parametrize("force", [(0, 4, 0), (0, -4, 0), (0, 0, 4), (0, 2, -3)])
def test_markers_move_along_the_shear(force):
    env, before = holding("block")
    env.rig.world.data.xfrc_applied[env.rig.world.model.body("thing").id, :3] = DOWN @ force
    after = settle(env)
    for finger, side in enumerate((1, -1)):
        moves = markers_in(after["tactile_rgb"][finger]) - markers_in(before["tactile_rgb"][finger])
        expected = np.array([force[1], side * force[2]]) / 2 / gel.SHEAR_STIFFNESS
        np.testing.assert_allclose(moves, np.broadcast_to(expected, moves.shape), atol=6e-5)


def test_markers_circle_under_twist_and_move_only_near_the_patch():
    env, before = holding("block")
    env.rig.world.data.xfrc_applied[env.rig.world.model.body("thing").id, 3:] = DOWN @ (0.05, 0, 0)
    after = settle(env)
    for finger, side in enumerate((1, -1)):
        rest = markers_in(before["tactile_rgb"][finger])
        moves = markers_in(after["tactile_rgb"][finger]) - rest
        circling = side * rest[:, ::-1] * (-1, 1)  # tool y turns towards tool z
        assert np.corrcoef(moves.ravel(), circling.ravel())[0, 1] > 0.99

    env, _ = holding("sphere")
    rest = env.rig.gels.markers()
    env.rig.world.data.xfrc_applied[env.rig.world.model.body("thing").id, :3] = DOWN @ (0, 4, 0)
    settle(env)
    moves = (env.rig.gels.markers() - rest)[0, ..., 0]
    assert moves[3, 5] == pytest.approx(2 / gel.SHEAR_STIFFNESS, rel=0.05) and 0 < moves[0, 0] < 0.1 * moves[3, 5]


def test_each_slope_of_a_dent_has_its_own_colour():
    _, observation = holding("sphere")
    change = observation["tactile_rgb"][0].astype(int) - untouched_images(ROWS, COLUMNS)[0]
    distance = np.hypot(DOWNWARDS, ACROSS - 0.003)
    angle = np.arctan2(ACROSS - 0.003, DOWNWARDS)
    for channel, direction in enumerate(np.radians((0, 120, -120))):
        slope = (np.abs(distance - 0.004) < 0.001) & (np.abs(angle - direction) < 0.3)
        assert np.median(change[slope], axis=0).argmax() == channel


def test_spreading_is_exponential_in_the_distance():
    rng = np.random.default_rng(0)
    for row, column in rng.integers((ROWS, COLUMNS), size=(5, 2)):
        values = np.zeros((ROWS, COLUMNS))
        values[row, column] = 1.0
        gel.spread(values, 0.002)
        distance = np.hypot(DOWNWARDS - DOWNWARDS[row, column], ACROSS - ACROSS[row, column])
        found = -0.002 * np.log(values)
        assert (found > distance - 1e-9).all() and (found < 1.1 * distance + 1e-9).all()


@pytest.mark.parametrize("task", ["GrapesInPot", "InsertHDMI", "InsertTube", "CanInBowl"])
def test_indentation_agrees_with_mujocos_rays(task):
    env = make(task, sensors=["tactile_depth"])
    for _, observation, _, _ in play_expert(env, 0):
        if observation["tactile_depth"][0].max() > 0.001:
            break
    world = env.unwrapped.rig.world
    pad = world.model.geom("left_pad").id
    found = np.empty((12, 16))
    gel.indent(world.data.contact.geom, pad, 1.0, world.shapes, found)
    touching = {geom for pair in world.data.contact.geom if pad in pair for geom in pair} - {pad}
    for row, column in np.ndindex(found.shape):
        offset = (gel.THICKNESS / 2, (row - 5.5) * gel.HEIGHT / 12, (column - 7.5) * gel.WIDTH / 16)
        ray = world.geom_position[pad] + world.tcp_rotation @ offset, -world.tcp_rotation[:, 0]
        poses = [(world.geom_position[g], world.geom_rotation[g], world.model.geom_size[g], g) for g in touching]
        hits = [mujoco.mju_rayGeom(*pose, *ray, world.model.geom_type[geom]) for *pose, geom in poses]
        assert found[row, column] == pytest.approx(
            max([0] + [gel.THICKNESS - hit for hit in hits if hit > 0]), abs=1e-7
        )
    assert found.max() > 0.0008


def test_touch_changes_no_other_observation():
    others = ["proprio", "finger_wrench", "wrist_rgb"]
    plain, felt = (
        [
            as_bytes({name: step[1][name] for name in others})
            for step in play_expert(make("PegInsert", sensors=names), 0)
        ]
        for names in (others, [*others, "tactile_depth", "tactile_rgb"])
    )
    assert plain == felt


@pytest.mark.parametrize("shape", [(320, 240), (0, 4), 32, (24.0, 32), "ab", (1, 2, 3)])
def test_a_bad_resolution_is_explained(shape):
    with pytest.raises(wrenchbench.InputError, match=r"\(rows, columns\), from \(1, 1\) to \(240, 320\)"):
        make("PullKey", tactile_shape=shape)
