import mujoco
import numpy as np
import pytest

from wrenchbench.controllers import admittance, arm, command
from wrenchbench.controllers.compliance import AdaptiveCompliance
from wrenchbench.controllers.frames import rotation_matrix, rotation_vector
from wrenchbench.controllers.safety import over_limit
from wrenchbench.envs.sim.world import DOWN, World

DT = 1 / 480
START = np.array([0.5, 0.0, 0.2])


def pose(joints):
    position, columns = arm.forward_kinematics(np.array(joints, dtype=float), np.empty((6, 6)))
    return np.array(position), np.array(columns).T


def settle(action, wrench=(0.0,) * 6, seconds=6.0):
    """The joint angles at every tick, from START, under a constant tool-frame wrench."""
    state = admittance.state_at_rest(arm.inverse_kinematics(START, DOWN))
    path = []
    for _ in range(round(seconds / DT)):
        admittance.control(state, admittance.spring_of(action, action, 0.0), 1.0, np.array(wrench, dtype=float), DT)
        path.append(state[admittance.JOINTS].copy())
    return np.array(path)


@pytest.mark.parametrize(
    ("joints", "position", "rotation"),
    [
        ([0] * 6, (-0.8172, -0.2329, 0.0628), [(1, 0, 0), (0, 0, -1), (0, 1, 0)]),
        (np.array([0, -1, 1, -1, -1, 0]) * np.pi / 2, (-0.4919, -0.1333, 0.4879), [(0, 1, 0), (1, 0, 0), (0, 0, -1)]),
    ],
)
def test_the_flange_is_where_a_ur5e_has_it(joints, position, rotation):
    tcp, axes = pose(joints)
    np.testing.assert_allclose(tcp - arm.TCP_OFFSET * axes[:, 2], position, atol=1e-4)
    np.testing.assert_allclose(axes, rotation, atol=1e-12)


def test_the_model_has_the_controllers_kinematics():
    world = World("", 480)
    for joints in np.random.default_rng(0).uniform(-3, 3, (20, 6)):
        world.qpos[:6] = joints
        mujoco.mj_kinematics(world.model, world.data)
        np.testing.assert_allclose(world.tcp_position, pose(joints)[0], atol=1e-9)
        np.testing.assert_allclose(world.tcp_rotation, pose(joints)[1], atol=1e-9)


def test_the_jacobian_matches_finite_differences():
    for joints in np.random.default_rng(1).uniform(-3, 3, (10, 6)):
        jacobian = np.empty((6, 6))
        arm.forward_kinematics(joints, jacobian)
        for j, nudge in enumerate(1e-6 * np.eye(6)):
            (p0, r0) = pose(joints - nudge)
            (p1, r1) = pose(joints + nudge)
            np.testing.assert_allclose(jacobian[j], np.append(p1 - p0, rotation_vector(r1 @ r0.T)) / 2e-6, atol=1e-6)


def test_inverse_kinematics_reaches_the_workspace_and_refuses_the_rest():
    rng = np.random.default_rng(2)
    for _ in range(30):
        position = START + rng.uniform(-0.15, 0.15, 3)
        rotation = rotation_matrix(rng.uniform(-0.4, 0.4, 3)) @ DOWN
        reached = pose(arm.inverse_kinematics(position, rotation))
        np.testing.assert_allclose(reached[0], position, atol=1e-9)
        np.testing.assert_allclose(reached[1], rotation, atol=1e-9)
    with pytest.raises(ValueError, match="reach"):
        arm.inverse_kinematics(np.array([2.0, 0.0, 0.2]), DOWN)


@pytest.mark.parametrize("target", [(1.5, 0.0, 0.2), (0.0, 0.0, 0.0)])
def test_an_unreachable_reference_keeps_within_joint_and_speed_limits(target):
    path = settle(command.target_action(target, DOWN, 0.05))
    assert (np.abs(path) <= np.array(arm.JOINT_LIMITS) + 1e-9).all()
    assert np.abs(np.diff(path, axis=0)).max() <= arm.MAX_JOINT_SPEED * DT + 1e-12
    assert np.abs(np.diff(path[-50:], 2, axis=0)).max() < 1e-4  # no chatter at the singularity


def test_deflection_follows_the_full_stiffness_matrix():
    direction = np.array([1.0, 2.0, 2.0]) / 3
    action = command.target_action(START, DOWN, 0.05, stiffness=2000, soft_stiffness=400, soft_direction=direction)
    force = np.array([3.0, -2.0, 5.0])
    stiffness = 400 * np.outer(direction, direction) + 2000 * (np.eye(3) - np.outer(direction, direction))
    position, _ = pose(settle(action, [*force, 0, 0, 0])[-1])
    np.testing.assert_allclose(position - START, DOWN @ np.linalg.solve(stiffness, force), atol=2e-6)


def test_torque_turns_the_tool_by_the_rotational_stiffness():
    _, rotation = pose(settle(command.target_action(START, DOWN, 0.05), [0, 0, 0, 0.3, 0, -0.4])[-1])
    np.testing.assert_allclose(rotation_vector(DOWN.T @ rotation), [0.03, 0, -0.04], atol=1e-5)


def test_an_expected_wrench_is_acps_virtual_target():
    wrench = np.array([0, 0, -5.0, 0, 0, 0])
    expecting = command.target_action(START, DOWN, 0.05, soft_stiffness=200, wrench=wrench)
    virtual = command.target_action(START - DOWN @ wrench[:3] / 200, DOWN, 0.05, soft_stiffness=200)
    np.testing.assert_allclose(settle(expecting, seconds=1), settle(virtual, seconds=1), atol=1e-5)
    np.testing.assert_allclose(pose(settle(expecting, wrench)[-1])[0], START, atol=1e-9)


def test_a_jump_of_the_reference_does_not_jump_the_arm():
    path = [
        pose(joints)[0] for joints in settle(command.target_action(START + 0.1, DOWN, 0.05, stiffness=1e5), seconds=0.3)
    ]
    assert np.linalg.norm(path[0] - START) < 1.1 * admittance.MAX_SPRING_FORCE / admittance.MASS * DT**2
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() <= admittance.MAX_SPEED * DT * 1.001


def test_adaptive_compliance_takes_each_steps_maximum_and_smooths_it():
    wrenches = np.zeros((8, 6, 6))
    wrenches[3:, :, 2] = -1.0
    wrenches[3:, 4, 2] = -9.0
    expected, soft = AdaptiveCompliance(soft=200, low_force=2, high_force=8, window=3).plan(wrenches, 2000.0)
    np.testing.assert_allclose(expected[:, 2], [0, 0, -3, -6, -9, -9, -9, -9])
    np.testing.assert_allclose(soft, [2000, 2000, 1700, 800, 200, 200, 200, 200])


def test_the_safety_limits_are_on_the_lengths():
    assert not over_limit(np.array([11.0, 11, 11, 3, 3, 3]))
    assert over_limit(np.array([12.0, 12, 12, 0, 0, 0]))
    assert over_limit(np.array([0.0, 0, 0, 4, 4, 3]))
