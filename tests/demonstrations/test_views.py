"""Stereo, splats and novel views, against the simulator's own pictures."""

import itertools

import cv2
import imageio.v3 as iio
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import command, make

from wrenchbench.common.settings import write_yaml
from wrenchbench.controllers.poses import nearby, pose
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.store import Store
from wrenchbench.demonstrations.transforms import Lens
from wrenchbench.demonstrations.views.cameras import FIELD, StereoRecorder
from wrenchbench.demonstrations.views.folders import write_frames
from wrenchbench.demonstrations.views.novel import ViewSettings, largest_rectangle, rescaled, synthesise
from wrenchbench.demonstrations.views.splats import Splats, render
from wrenchbench.demonstrations.views.stereo import Stereo, StereoCalibration
from wrenchbench.envs.sim.rendering.camera import focal_length
from wrenchbench.envs.sim.world import View


@pytest.fixture(scope="module")
def rig():
    env = make("Scoop")
    env.reset(seed=0)
    return env.unwrapped.rig


def psnr(image, truth):
    return 10 * np.log10(255**2 / ((image.astype(float) - truth) ** 2).mean())


def test_the_largest_rectangle_is_that_of_a_full_search():
    for free in np.random.default_rng(0).random((60, 6, 7)) < 0.8:
        top, bottom, left, right = largest_rectangle(free)
        boxes = itertools.product(itertools.combinations(range(7), 2), itertools.combinations(range(8), 2))
        best = max(
            free[slice(*rows), slice(*columns)].size
            for rows, columns in boxes
            if free[slice(*rows), slice(*columns)].all()
        )
        assert free[top:bottom, left:right].all() and (bottom - top) * (right - left) == best


def test_a_splat_lands_where_it_projects_and_hides_what_is_behind():
    points = np.array([[0.2, -0.1, 2.0], [0.1, -0.05, 1.0]])
    colours = np.array([[0, 0, 255], [255, 0, 0]], np.uint8)
    splats = Splats.of_pixels(points, colours, 27.5)
    matrix = np.array([[100.0, 0, 20], [0, 100, 20], [0, 0, 1]])
    image, covered = render(splats, np.eye(4), matrix, 40, 40)
    assert np.unravel_index(covered.argmax(), covered.shape) == (15, 30) and covered[15, 30] == pytest.approx(0.91)
    assert image[15, 30].tolist() == [196, 0, 59]  # 0.7 of red, and 0.7 of what is left
    image, covered = render(splats, pose((-0.2, 0, 0), np.eye(3)), matrix, 40, 40)
    assert (image[15, 10].tolist(), image[15, 20].tolist()) == ([255, 0, 0], [0, 0, 255])
    assert covered[15, 12] / covered[15, 10] == pytest.approx(np.exp(-0.5), rel=0.01)  # two pixels are one deviation


def test_novel_views_are_close_to_the_true_ones(rig):
    cameras = StereoRecorder(rig, 96)
    cameras.shoot()
    views = synthesise(cameras.pairs, cameras.calibration(), ViewSettings(field=FIELD), np.random.default_rng(0))
    for view in views:
        true = rig.cameras.snapshot(View(rig.external.pose @ view.left_from_view, rig.external.fovy), 96, 96)[view.crop]
        assert psnr(view.frames[0], rescaled(true, 96)) > max(
            22, psnr(rig.frame("external", 96), rescaled(true, 96)) + 3
        )
        assert true.size > 0.7 * view.frames[0].size


def real_pair(rig):
    """Wide images through bent lenses that turn inwards, with noise and unequal exposure."""
    left_from_right = pose((0.05, 0.003, -0.002), Rotation.from_rotvec((0.01, -0.06, 0.02)).as_matrix())
    rng = np.random.default_rng(0)
    images = []
    lenses = []
    for offset, fovy, bend, gain in ((np.eye(4), 50.0, -0.12, 1.0), (left_from_right, 52.0, -0.08, 0.94)):
        lens = Lens.centred(focal_length(fovy, 300), 300, 400).model_copy(update={"distortion": (bend, 0.02, 0, 0, 0)})
        wide = rig.cameras.snapshot(View(rig.external.pose @ offset, 66.0), 600, 800)
        matrix = np.array(Lens.centred(focal_length(66.0, 600), 600, 800).matrix)
        pixels = np.mgrid[:400, :300].T.astype(np.float32)
        rays = cv2.undistortPoints(pixels.reshape(-1, 1, 2), *lens.arrays(), P=matrix).reshape(pixels.shape)
        image = gain * cv2.remap(wide, rays, None, cv2.INTER_LINEAR) + rng.normal(0, 1.0, (300, 400, 3))
        images.append(image.clip(0, 255).astype(np.uint8))
        lenses.append(lens)
    transform = np.linalg.inv(left_from_right).tolist()
    return images, StereoCalibration(left=lenses[0], right=lenses[1], right_from_left=transform)


def test_stereo_finds_the_depth_of_an_unrectified_pair(rig):
    images, calibration = real_pair(rig)
    points, _ = Stereo(calibration, (300, 400), 0.5).points(*images)
    depth, _ = rig.cameras.depth(View(rig.external.pose, 60.0), 400, 600)
    columns, rows = (points[:, :2] / points[:, 2:] * focal_length(60.0, 400) + (300, 200)).astype(int).T
    assert np.median(np.abs(points[:, 2] / depth[rows, columns] - 1)) < 0.025


def test_the_views_verb_takes_real_pairs_and_names_what_is_wrong_with_them(rig, tmp_path, capsys):
    images, calibration = real_pair(rig)
    write_yaml(calibration, tmp_path / "stereo.yaml")
    for side, image in zip(("left", "right"), images, strict=True):
        (tmp_path / side).mkdir()
        for name in ("9.JPG", "10.jpg"):
            iio.imwrite(tmp_path / side / name, image, extension=".jpg", quality=95)

    def views(left, right, out):
        options = ["--calibration", tmp_path / "stereo.yaml", "--count", 1, "--distance", 0.03, "--field", 0.7]
        return command("views", tmp_path / left, tmp_path / right, *options, "--out", tmp_path / out)

    assert views("left", "right", "out") == 0
    assert sorted(path.name for path in (tmp_path / "out" / "0").iterdir()) == ["000009.png", "000010.png"]
    rng = np.random.default_rng(0)
    focus = np.median(rig.cameras.depth(View(rig.external.pose, 48.0), 30, 40)[0])
    viewpoint = rig.external.pose @ nearby(rng, 0.03 * rng.random() ** (1 / 3), focus)
    true = rig.cameras.snapshot(View(viewpoint, 2 * np.degrees(np.arctan(0.7 * np.tan(np.radians(25))))), 96, 96)
    assert psnr(iio.imread(tmp_path / "out" / "0" / "000009.png"), true) > 21

    iio.imwrite(tmp_path / "small.png", images[0][::2, ::2])
    for arguments, cause in (
        (("left", "right", "out"), "is not empty"),
        (("right", "left", "new"), "not swapped"),
        (("small.png", "small.png", "new"), "is 200×150, and the camera's matrix"),
        (("left", "small.png", "new"), "Frame 0 is in only one"),
    ):
        assert views(*arguments) == 2 and cause in capsys.readouterr().err


def test_views_from_elsewhere_lose_their_borders_and_keep_the_labels(tmp_path, capsys):
    store = Store(tmp_path / "data")
    labels = np.arange(18.0).reshape(3, 6)
    store.claim({})
    streams = {"external_rgb": np.zeros((3, 16, 16, 3), np.uint8), "wrist_wrench": labels}
    store.write(Episode(12, "", 1.0, "", streams, dict.fromkeys(streams, np.arange(3.0))))
    frames = np.zeros((3, 40, 64, 3), np.uint8)
    frames[:, 6:-5, 9:] = np.array([50, 100, 150])[:, None, None, None]
    for view in ("view1", "view2"):
        write_frames(frames, tmp_path / "views" / "12" / view)
    assert command("add-views", store.folder, tmp_path / "views") == 0
    added = store.read(12).streams
    assert added["novel_rgb"].shape == (3, 2, 16, 16, 3) and np.array_equal(added["wrist_wrench"], labels)
    assert [np.unique(frame).tolist() for frame in added["novel_rgb"]] == [[50], [100], [150]]
    (tmp_path / "views" / "12" / "view2" / "000001.png").unlink()
    assert command("add-views", store.folder, tmp_path / "views") == 2
    assert "has 2 frames, and episode 12 has 3" in capsys.readouterr().err
