"""The devices' wire formats, against known bytes, real recordings and damaged streams."""

import os
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest

from wrenchbench.controllers.arm import TCP_OFFSET, forward_kinematics
from wrenchbench.controllers.poses import pose
from wrenchbench.demonstrations.number_tables import read_numbers
from wrenchbench.envs.real.config import NOMINAL_TCP, Finger, NetFt, matrix_of
from wrenchbench.envs.real.devices import coinft, netft, rtde, wsg
from wrenchbench.envs.real.devices.ur import wrench_at_tcp
from wrenchbench.envs.sim.world import DOWN

SAMPLES = Path(os.environ.get("WRENCHBENCH_SAMPLES", "samples"))
recorded = pytest.mark.skipif(not SAMPLES.is_dir(), reason="WRENCHBENCH_SAMPLES names no folder of real recordings")


@pytest.mark.parametrize(
    ("command", "payload", "wire"),
    [
        (wsg.HOME, b"\x01", "aa aa aa 20 01 00 01 ae 93"),
        (wsg.HOME, struct.pack("<H", wsg.PENDING), "aa aa aa 20 02 00 1a 00 fc 32"),
        (wsg.HOME, struct.pack("<H", wsg.SUCCESS), "aa aa aa 20 02 00 00 00 b3 fd"),
        (wsg.ACKNOWLEDGE, b"ack", "aa aa aa 24 03 00 61 63 6b dc b9"),
        (wsg.STOP, b"", "aa aa aa 22 00 00 0e 76"),
        (wsg.MOVE, struct.pack("<Bff", 0, 50, 100), "aa aa aa 21 09 00 00 00 00 48 42 00 00 c8 42 47 4c"),
        (wsg.FORCE_LIMIT, struct.pack("<f", 20), "aa aa aa 32 04 00 00 00 a0 41 f5 22"),
        (wsg.WIDTH, bytes(3), "aa aa aa 43 03 00 00 00 00 b8 10"),
        (wsg.WIDTH, struct.pack("<Hf", 0, 50), "aa aa aa 43 06 00 00 00 00 00 48 42 62 ff"),
    ],
)
def test_wsg_frames_have_their_known_bytes(command, payload, wire):
    assert wsg.packet(command, payload) == bytes.fromhex(wire) and wsg.checksum(b"123456789") == 0x6EB4
    assert wsg.framer().feed(bytes.fromhex(wire)) == [bytes.fromhex(wire)]


FORMATS = {
    "wsg": (wsg.framer, lambda rng: wsg.packet(int(rng.integers(256)), rng.bytes(rng.integers(30)))),
    "rtde": (
        lambda: rtde.framer(156),
        lambda rng: rtde.packet(rtde.DATA, b"\x01" + rng.normal(size=19).astype(">f8").tobytes()),
    ),
    # One count in ten ends in a zero byte, and some are zero: the header also occurs inside the data.
    "coinft": (
        coinft.framer,
        lambda rng: coinft.packet(
            rng.integers(2**16, size=24) & rng.choice([0xFFFF, 0xFF00, 0], 24, p=(0.89, 0.1, 0.01))
        ),
    ),
}


def in_pieces(framer, data, rng):
    cuts = [0, *sorted(rng.integers(len(data), size=rng.integers(80))), len(data)]
    return [frame for start, end in zip(cuts, cuts[1:], strict=False) for frame in framer.feed(data[start:end])]  # noqa: RUF007


@pytest.mark.parametrize("name", FORMATS)
def test_split_and_joined_packets_all_come_through(name):
    (framer, make) = FORMATS[name]
    rng = np.random.default_rng(0)
    for _ in range(100):
        packets = [make(rng) for _ in range(20)]
        assert in_pieces(framer(), b"".join(packets), rng) == packets


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("damage", ["truncated", "corrupted", "garbage", "late start"])
def test_a_parser_finds_its_sync_again(name, damage):
    (framer, make) = FORMATS[name]
    rng = np.random.default_rng(1)
    invented = 0
    for _ in range(200):
        packets = [make(rng) for _ in range(60)]
        sent = list(packets)
        place = rng.integers(1, len(packets[5]))
        if damage == "truncated":
            sent[5] = sent[5][:place]
        elif damage == "corrupted":
            place = rng.choice([0, 1, 2, place])
            sent[5] = sent[5][:place] + bytes([sent[5][place] ^ rng.integers(1, 256)]) + sent[5][place + 1 :]
        elif damage == "garbage":
            sent.insert(5, rng.bytes(rng.integers(1, 300)))
        else:
            sent[:6] = [sent[5][place:]]
        received = in_pieces(framer(), b"".join(sent), rng)
        assert received[-50:] == packets[-50:]
        invented += len(set(received) - set(packets) - set(sent))
    assert invented <= (0 if name == "wsg" else 12)  # without a checksum, a cut that falls just so can pass


def test_net_ft_records_survive_a_bad_network():
    rng = np.random.default_rng(0)
    parser = netft.Records()
    counts = rng.integers(-(2**31), 2**31, (500, 6))
    wire = [netft.RECORD.pack((2**32 - 200 + index) % 2**32, 0, 0, *row) for index, row in enumerate(counts)]
    for index in range(0, 500, 2):
        for bad in (wire[index][: rng.integers(36)], wire[index] + b"\0", wire[max(index - 3, 0)] * (index > 0)):
            assert parser.feed(bad) == []
        assert parser.feed(wire[index] + wire[index + 1]) == [(0, *row) for row in counts[index : index + 2]]
    parser.feed(netft.RECORD.pack(2**30, 0, 0, *counts[0]))  # a corrupted number must not make the rest look late
    assert len(parser.feed(netft.RECORD.pack(300, 0, 0, *counts[0]))) == 1


def test_wrenches_reach_the_tools_frame():
    # The table pushes up on a point 1 cm along the base's x from the TCP, and 0.2 m under the flange.
    felt = wrench_at_tcp(
        np.array([3.0, 0, 5, 0, -0.2 * 3 - 0.01 * 5, 0]), pose((0.5, 0, 0.1), DOWN), matrix_of(NOMINAL_TCP)
    )
    np.testing.assert_allclose(felt, (0, -3, -5, 0.05, 0, 0), atol=1e-12)
    box = NetFt(host="127.0.0.1", counts=(1, 1), mount=NOMINAL_TCP, mass=2, centre=(0.1, 0, 0))
    np.testing.assert_allclose(netft.weight(box, pose((0, 0, 0), DOWN)), (0, 0, 19.62, 0, -1.962, 0))
    finger = Finger.model_construct(depth=0.003, turn=0.0)
    for side in coinft.SIDES:  # a squeeze is negative Fz on both, and pushes each finger outwards
        np.testing.assert_allclose(coinft.mount(side, finger) @ (0, 0, -1, 0), (side, 0, 0, 0))
        assert np.linalg.det(coinft.mount(side, finger)) == pytest.approx(1)


@recorded
def test_a_real_coinft_recording_decodes_to_its_published_error():
    calibration = coinft.Calibration(
        Finger(model=SAMPLES / "coinft/CFT24_MLP.onnx", norms=SAMPLES / "coinft/CFT24_norm.json")
    )
    with h5py.File(next(SAMPLES.glob("coinft/*_test.h5"))) as file:
        counts = file["sensor_cal_data"][()]
        true = file["ati_cal_FT"][()]
    errors = np.sqrt(((np.array([calibration(row) for row in counts]) - true) ** 2).mean(axis=0))
    np.testing.assert_allclose(errors, (0.2412, 0.2964, 0.7352, 0.0080, 0.0078, 0.0026), atol=6e-5)
    wire = b"".join(coinft.packet(np.tile(row.round() + 20_000, 2)) for row in counts)
    decoded = np.array([calibration(coinft.counts_of(frame)[1] - 20_000.0) for frame in coinft.framer().feed(wire)])
    np.testing.assert_allclose(np.sqrt(((decoded - true) ** 2).mean(axis=0)), errors, rtol=0.01)


@recorded
def test_real_ur_logs_agree_with_the_kinematics_and_the_noise():
    def field(log, name):
        return log.columns([log.names.index(f"{name}_{index}") for index in range(6)])

    log = read_numbers(SAMPLES / "ur/ur5e_static_robot_data.csv")
    for angles, reported in zip(field(log, "actual_q"), field(log, "actual_tcp_pose"), strict=True):
        position, axes = forward_kinematics(angles.copy(), np.empty((6, 6)))
        assert np.linalg.norm(position - TCP_OFFSET * np.array(axes[2]) - reported[:3]) < 0.002
        np.testing.assert_allclose(np.transpose(axes), matrix_of(reported)[:3, :3], atol=0.01)
    assert field(log, "actual_tcp_force")[:, :3].std(axis=0) == pytest.approx(0.12, abs=0.04)
    log = read_numbers(SAMPLES / "ur/ur_tcp_force_record_2023-07-03.csv")
    forces = np.linalg.norm(field(log, "actual_tcp_force")[:, :3], axis=1)
    assert len(forces) == 392 and np.median(np.abs(forces - log.columns([7])[:, 0])) < 0.01
