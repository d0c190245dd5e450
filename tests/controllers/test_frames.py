import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from wrenchbench.controllers import frames
from wrenchbench.policies import motion


@pytest.mark.parametrize("angle", [0.0, 1e-9, 0.3, 2.0, 2.8, np.pi - 1e-7])
def test_exp_and_log_agree_with_scipy(angle):
    for axis in np.random.default_rng(0).normal(size=(50, 3)):
        rotvec = angle * axis / np.linalg.norm(axis)
        matrix = Rotation.from_rotvec(rotvec).as_matrix()
        np.testing.assert_allclose(frames.rotation_matrix(rotvec), matrix, atol=1e-12)
        np.testing.assert_allclose(frames.rotation_vector(matrix), rotvec, atol=1e-8)


def test_a_half_turn_has_a_logarithm():
    np.testing.assert_allclose(np.abs(frames.rotation_vector(np.diag([-1.0, 1.0, -1.0]))), [0, np.pi, 0])


def test_6d_rotations_are_made_orthonormal():
    for columns in np.random.default_rng(1).normal(size=(50, 6)):
        rotation = frames.rotation_from_6d(columns)
        np.testing.assert_allclose(rotation.T @ rotation, np.eye(3), atol=1e-12)
        np.testing.assert_allclose(rotation[:, 0], columns[:3] / np.linalg.norm(columns[:3]))
        assert np.linalg.det(rotation) > 0 and rotation[:, 1] @ columns[3:] > 0


def test_encoded_actions_decode_to_the_same_poses():
    rng = np.random.default_rng(2)
    rotations = Rotation.from_rotvec(rng.normal(0, 0.02, (17, 3)).cumsum(0)) * Rotation.random(random_state=2)
    columns = rotations.as_matrix()[:, :, :2].swapaxes(1, 2).reshape(17, 6)
    poses = np.hstack((rng.normal(0, 0.004, (17, 3)).cumsum(0), columns, rng.random((17, 7))))
    actions = motion.encode(poses[1:], poses[0])
    decoded = [motion.displaced(poses[0], step) for step in motion.displacements(actions)]
    np.testing.assert_allclose(decoded, poses[1:, :9], atol=1e-6)
    np.testing.assert_allclose(actions[:, 6], poses[1:, 9], rtol=1e-6)
