"""A known track, as a table and with its calibration."""

import numpy as np
from scipy.spatial.transform import Rotation

from wrenchbench.controllers.poses import pose
from wrenchbench.demonstrations.replay import studio
from wrenchbench.demonstrations.replay.track import Track
from wrenchbench.envs.sim.world import DOWN

CAMERA = studio.CAMERA.pose
TOOL_FROM_TCP = pose((0.01, 0.0, -0.05), Rotation.from_rotvec((0.3, 0.2, 1.0)).as_matrix())


def circle(frames=45, speed=1.0):
    """A tool whose TCP circles above the table at 5 cm/s, as the camera sees it, and that TCP's poses."""
    times = np.arange(frames) / 30
    angles = speed * times
    positions = (0.5, 0.0, 0.2) + 0.05 * np.column_stack((np.cos(angles), np.sin(angles), 0 * angles))
    tcp = pose(positions, Rotation.from_rotvec(np.outer(np.sin(angles), (0.1, 0.2, 0.1))).as_matrix() @ DOWN)
    return Track("circle", np.arange(frames), times, np.linalg.inv(CAMERA) @ tcp @ np.linalg.inv(TOOL_FROM_TCP)), tcp


TRACK = circle(12)[0]
XYZW = Rotation.from_matrix(TRACK.poses[:, :3, :3]).as_quat()
ROWS = np.column_stack((TRACK.frames, TRACK.poses[:, :3, 3], XYZW))
NAMES = "frame,x,y,z,qx,qy,qz,qw"


def table(rows=ROWS, names=NAMES, separator=",", style="{:.9f}"):
    lines = [names.split(",")] * bool(names) + [[style.format(value) for value in row] for row in rows]
    return "".join(separator.join(line) + "\n" for line in lines)


def assert_is_the_track(track):
    np.testing.assert_allclose(track.poses, TRACK.poses, atol=1e-6)
    np.testing.assert_allclose(track.times, TRACK.times, atol=1e-6)


CALIBRATION = {
    "fps": 30,
    "camera_from_board": (np.linalg.inv(CAMERA) @ studio.BASE_FROM_BOARD).tolist(),
    "base_from_board": {"position": [0.76, 0.13, 0.001], "quaternion_wxyz": [0, 0.7071, -0.7071, 0]},
    "tool_from_tcp": {"position": TOOL_FROM_TCP[:3, 3].tolist(), "rotation": TOOL_FROM_TCP[:3, :3].tolist()},
}
