"""Tables of poses and joint logs whose rows are damaged, or whose values cannot be right."""

import time
import warnings

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.tracks import NAMES, ROWS, assert_is_the_track, table

from wrenchbench import InputError
from wrenchbench.controllers import dynamics
from wrenchbench.controllers.arm import HOME
from wrenchbench.controllers.poses import pose
from wrenchbench.demonstrations.replay.joint_logs import read_joint_log, recover_file
from wrenchbench.demonstrations.replay.track import Track
from wrenchbench.demonstrations.replay.track_files import read_track, write_track

LOG_NAMES = ",".join(["time", *(f"{field}_{joint}" for field in ("q", "qd", "torque") for joint in range(6))])


def with_line(text, number, edit):
    lines = text.splitlines()
    lines[number - 1] = edit(lines[number - 1])
    return "\n".join(lines)


def resting_log(path, angles=HOME, share=1.0):
    rest = np.zeros(6)
    torques = dynamics.regressor(np.array(angles), rest, rest).reshape(6, -1) @ dynamics.nominal_parameters().ravel()
    path.write_text(table([(step / 20, *angles, *rest, *share * torques) for step in range(121)], LOG_NAMES))
    return path


@pytest.mark.parametrize("separator", [",", ";", " "])
@pytest.mark.parametrize("line", [2, 6, 13])
@pytest.mark.parametrize("error", ["#DIV/0!", "#N/A", "#VALUE!", "#NAME?", "#ÜBERLAUF!", "#NV", "#¡REF!", "########"])
def test_a_spreadsheets_error_in_a_first_cell_is_no_comment(error, line, separator, tmp_path):
    path = tmp_path / "a.csv"
    for text, read in ((table(), read_track), (resting_log(path).read_text(), read_joint_log)):
        damaged = with_line(text, line, lambda row: error + row[row.index(",") :])
        path.write_text(damaged.replace(",", separator), encoding="utf-8")
        with pytest.raises(InputError, match=f"line {line}: '#.*' is not a number"):
            read(path)


@pytest.mark.parametrize("comment", ["########", "#TODO check", "# 1,2,3,4,5", "#1,2,3,4,5", "#Careful!", "#K,f,c"])
def test_a_comment_is_still_one(comment, tmp_path):
    for line in (1, 5):
        (tmp_path / "a.csv").write_text(with_line(table(), line, lambda row: f"{comment}\n{row}"))
        assert_is_the_track(read_track(tmp_path / "a.csv", 30))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_line(table(), 2, lambda _: ",".join(["#REF!"] * 8)), "line 2: '#REF!' is not a number"),
        (with_line(table(), 2, lambda _: "0" + ",lost" * 7), "line 2: 'lost' is not a number"),
        (with_line(table(), 2, lambda row: '"' + row), "line 2: .* is not a number"),
        (with_line(table(), 4, lambda row: row.replace(",", ",0,", 1)), "line 4: there are 9 cells under 8 headings"),
        (table(np.column_stack((ROWS[:, 0], ROWS))), "line 2: there are 9 cells under 8 headings"),
        (
            with_line(table(ROWS[:, [*range(8), 1]], NAMES + ",score", " "), 4, lambda row: row.split(" ", 1)[1]),
            "line 4: a value is missing",
        ),
        (table(names="frame,x (in),y (in),z (in),qx,qy,qz,qw"), "units that are known"),
        (table(names=NAMES.replace("frame", "time (min)")), "units that are known"),
    ],
)
def test_a_row_is_never_dropped_or_shifted(text, message, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_track(tmp_path / "a.csv", 30)


def test_microseconds_may_be_written_with_mu(tmp_path):
    text = table(ROWS * (1e6 / 30, *[1] * 7), NAMES.replace("frame", "Time (µs)"))
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    assert_is_the_track(read_track(tmp_path / "a.csv"))


@pytest.mark.parametrize("run", ["1", " ", "\t ", "1 ", "1.", "1e", "#", "#A", "(", '"', "q"])
def test_a_long_line_takes_linear_time(run, tmp_path):
    long = run * 40_000 + "x"
    start = time.process_time()
    for text in (f"a{long}\n{NAMES}\n0,{long}\n", f"{NAMES}\n{long}\n#{long}\n0,a\n"):
        (tmp_path / "a.csv").write_text(text)
        with pytest.raises(InputError):
            read_track(tmp_path / "a.csv", 30)
    assert time.process_time() - start < 3


def test_a_written_tracks_quaternions_never_change_sign(tmp_path):
    turns = Rotation.from_rotvec(np.outer(np.linspace(0, -6, 99), (0, 0, 1))).as_matrix()
    write_track(Track("a", np.arange(99), np.arange(99) / 30, pose(np.zeros((99, 3)), turns)), tmp_path / "a.csv")
    assert np.abs(np.diff(np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1)[:, 5:], axis=0)).max() < 0.04


def test_recovery_refuses_torques_without_gravity_and_warns_of_poses_that_it_cannot_judge(tmp_path):
    free = resting_log(tmp_path / "free.csv")
    out = tmp_path / "wrench.csv"
    with warnings.catch_warnings(action="error"):
        assert np.abs(recover_file(free, [free], out)).max() < 0.01
    with pytest.raises(InputError, match="has 2% of the torque"):
        recover_file(free, [resting_log(tmp_path / "compensated.csv", share=0.02)], out)
    straight_wrist = resting_log(tmp_path / "straight.csv", (*HOME[:4], 0.02, HOME[5]))
    with pytest.warns(UserWarning, match="in 120 rows from 0.05 to 6.00 s, the arm is near a singularity"):
        recover_file(straight_wrist, [straight_wrist], out)
    with pytest.warns(UserWarning, match="far from the free motion"):
        recover_file(free, [straight_wrist], out)
