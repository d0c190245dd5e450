"""A Dask cluster and torchrun, both on the loopback interface."""

import os
import runpy
import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest
import yaml
from distributed import LocalCluster
from support import EXAMPLES, command, tiny_profile
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.demonstrations.store import Store

pytestmark = pytest.mark.slow


def write_profile(path, **training):
    values = tiny_profile()
    values["finetuning"] |= training
    path.write_text(yaml.safe_dump(values))
    return path


def test_a_cluster_that_loses_a_worker_gives_a_local_runs_records_episodes_and_weights(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("wrenchbench.benchmarks.scoring.batching.BATCH", 2)
    profile, killed = write_profile(tmp_path / "toy.yaml"), []

    def work(out, *place):
        evaluation = ["--policy", "muse", "--tasks", "VaseWipe", "--episodes", 16]
        assert command("evaluate", *evaluation, "--out", out, *place) == 0
        assert command("collect", "--tasks", "PegInsert", "--episodes", 3, "--out", out, *place) == 0
        assert command("train", "no_pretrain", "--profile", profile, "--out", out, "--cache", f"{out}/c", *place) == 0
        frames = Store(f"{out}/PegInsert").read(0).streams["wrist_rgb"].tobytes()
        return (
            Results.load(f"{out}/results.json").rows,
            frames,
            (tmp_path / out / "no_pretrain.safetensors").read_bytes(),
        )

    def kill_one_midway():
        while not list(tmp_path.glob("cluster/.progress/*/*.json")):
            time.sleep(0.02)
        busy = next(worker for worker in cluster.scheduler.workers.values() if worker.processing)
        killed.append(len(busy.processing))
        psutil.Process(cluster.workers[busy.name].pid).kill()

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        family = [psutil.Process(), *(psutil.Process(worker.pid) for worker in cluster.workers.values())]
        listening = [link for process in family for link in process.net_connections() if link.status == "LISTEN"]
        assert {link.laddr.ip for link in listening} == {"127.0.0.1"}
        threading.Thread(target=kill_one_midway, daemon=True).start()
        remote = work("cluster", "--scheduler", cluster.scheduler_address)
    assert killed and remote == work("local", "--workers", 1)


def test_the_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / "cluster.py"), run_name="__main__")
    assert "30 demonstrations; the expert scores 1.00" in capsys.readouterr().out


def losses(folder):
    (log,) = (folder / "tensorboard").iterdir()
    return np.array([point.value for point in EventAccumulator(str(log)).Reload().Scalars("loss/total")])


def test_two_torchrun_processes_have_one_processs_loss(tmp_path):
    def train(name, **training):
        profile = write_profile(tmp_path / f"{name}.yaml", steps=30, **training)
        return [
            "train",
            "no_pretrain",
            "--profile",
            profile,
            "--out",
            tmp_path / name,
            "--cache",
            tmp_path / name / "c",
        ]

    meeting = ["--rdzv-backend=c10d", "--rdzv-conf=store_type=file", f"--rdzv-endpoint={tmp_path / 'meeting'}"]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1", *meeting]
    no_server = os.environ | {"TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1"}
    subprocess.run([*launcher, "-m", "wrenchbench", *train("two", shards=4)], env=no_server, cwd=tmp_path, check=True)
    assert command(*train("one", shards=4), "--workers", 1) == 0
    two, one = losses(tmp_path / "two"), losses(tmp_path / "one")
    assert len(two) == 30 and two[-5:].mean() < two[:5].mean() and two == pytest.approx(one, rel=2e-3)
