"""Other projects' files, built from their layouts with motion that is known."""

import cv2
import h5py
import numpy as np
import zarr
from imagecodecs.numcodecs import Jpegxl, register_codecs
from scipy.spatial.transform import Rotation

SPEED, SPIN, EPOCH = np.array([0.05, -0.02, 0.01]), np.array([0.1, 0.3, -0.2]), 1.75e9
START = Rotation.from_euler("xz", (3.0, 0.4))


def position(times):
    return (0.4, 0.1, 0.2) + times[:, None] * SPEED


def rotation(times):
    return Rotation.from_rotvec(times[:, None] * SPIN) * START


def wxyz_poses(times, offset=(0, 0, 0), turn=0.0):
    """Of a frame that lies at `offset` in the TCP's, turned about z."""
    turned = rotation(times) * Rotation.from_euler("z", turn)
    return np.hstack((position(times) + rotation(times).apply(offset), turned.as_quat(scalar_first=True)))


def umi_poses(times, offset=(0, 0, 0)):
    """UMI's tool frame has its camera at -y, where ours has it at +y."""
    return wxyz_poses(times, offset, np.pi)


def clock_frames(times, shape=(16, 16)):
    """Red counts the time in fiftieths of a second, and blue is zero."""
    return np.broadcast_to(np.uint8(np.outer(times, (50, 0, 0)) + (0.5, 99, 0))[:, None, None], (len(times), *shape, 3))


def put(group, arrays):
    register_codecs(codecs=["imagecodecs_jpegxl"], verbose=False)
    for name, values in arrays.items():
        codec = {"chunks": (1, *values.shape[1:]), "compressors": Jpegxl(lossless=True)} if values.ndim == 4 else {}
        group.create_array(name, data=np.ascontiguousarray(values), **codec)


def umi(path):
    times = np.tile(np.arange(120) / 59.94006, 2)
    with zarr.storage.ZipStore(path, mode="w") as store:
        root = zarr.open_group(store, mode="w", zarr_format=2)
        put(root.create_group("meta"), {"episode_ends": np.array([120, 240])})
        turned = Rotation.from_quat(umi_poses(times)[:, 3:], scalar_first=True)
        numbers = {"eef_pos": position(times), "eef_rot_axis_angle": turned.as_rotvec()}
        numbers["gripper_width"] = 0.05 - 0.01 * times[:, None]
        arrays = {f"robot0_{name}": np.float32(values) for name, values in numbers.items()}
        put(root.create_group("data"), arrays | {"camera0_rgb": clock_frames(times)})


def umi_ft(path, **changes):
    """The fingertips are pushed back with 3 N a second each, and squeeze with 10 N."""
    times, fast = np.arange(121) / 60, np.arange(-400, 1000) / 360
    arrays = {"rgb_0": clock_frames(times), "gripper_0": 0.05 - 0.01 * times[:, None], "depth_0": np.zeros((9, 2, 2))}
    arrays["ts_pose_fb_0"] = arrays["ts_pose_command_0"] = umi_poses(times, (0, 0.081, -0.166))
    for side, sign in (("left", -1), ("right", 1)):
        force = np.column_stack((np.full_like(fast, 10 * sign), 0 * fast, -3 * fast))
        arrays[f"wrench_{side}_0"] = np.hstack((force, np.cross((0, 0.081, 0.166), force)))
        arrays[f"wrench_time_stamps_{side}_0"] = EPOCH + fast[:, None]
    arrays |= {f"{name}_time_stamps_0": EPOCH + times[:, None] for name in ("rgb", "robot", "gripper")}
    data = zarr.open_group(path, mode="w", zarr_format=2).create_group("data")
    put(data.create_group("episode_0"), arrays)
    put(data.create_group("episode_1"), {name: changes.get(name, np.array)(values) for name, values in arrays.items()})


def acp(path):
    camera, robot, fast = np.arange(61) / 30, np.arange(1001) / 500, np.arange(-700, 14001) / 7000
    arrays = {"rgb_0": clock_frames(camera), "ts_pose_fb_0": wxyz_poses(robot)}
    arrays["ts_pose_command_0"] = wxyz_poses(robot, (0, 0, 0.004))
    hum = 5 * np.sin(2 * np.pi * 1200 * fast + 1)  # picked at 120 Hz, this would be a steady 4 N
    arrays["wrench_0"] = np.outer(hum - 6 * fast, np.eye(6)[2])
    arrays |= {f"{name}_time_stamps_0": 1000 * t for name, t in (("rgb", camera), ("robot", robot), ("wrench", fast))}
    data = zarr.open_group(path, mode="w", zarr_format=2).create_group("data")
    with zarr.config.set({"array.write_empty_chunks": True}):  # the torques fill chunks with zeros
        for number in (1727294514, 1727294689):
            put(data.create_group(f"episode_{number}"), arrays)


def univtac(path):
    steps = np.arange(40, 281, 2)
    times = (steps - 40) / 120
    (path / "hdf5").mkdir(parents=True)
    for seed in (3, 12):
        with h5py.File(path / "hdf5" / f"{seed}.hdf5", "w") as file:
            file["step"], file["embodiment/ee"] = steps, wxyz_poses(times, (0, 0, -0.131), -np.pi / 2)
            file["embodiment/joint"] = np.outer(0.025 - 0.005 * times, np.ones(9))
            for name in (
                "observation/wrist/rgb",
                "tactile/left_tactile/rgb_marker",
                "tactile/right_tactile/rgb_marker",
            ):
                file[name] = np.array(
                    [cv2.imencode(".jpg", frame)[1].tobytes() for frame in clock_frames(times, (27, 48))]
                )
            for side, nearest in (("left", 27.5), ("right", 28.0)):
                file[f"tactile/{side}_tactile/depth"] = np.broadcast_to([34.0, nearest], (len(times), 2, 2))
