"""Each trainer at the `cpu` profile's sizes on one core, on a dataset and on one ten times as large."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from wrenchbench.benchmarks.speed.bench import Bench
from wrenchbench.demonstrations.collect import RECORDED_SENSORS, collect
from wrenchbench.envs.sensors import TACTILE

TASK = "PegInsert"
COUNTS = (50, 500)
STEPS = 30
MODELS = ("muse diffusion_policy", "vt_muse act_pretrained", "diffusion act flow")


def lines(bench: Bench) -> Iterator[str]:
    """Yields each family's memory, and each stage's steps a second and share of waiting for data."""
    brief = {"steps": STEPS}
    touch = {"training": dict.fromkeys(("stage_1", "stage_2", "touch_coder", "policy"), brief)}
    profile = {"extends": "cpu", "pretraining": brief, "finetuning": brief, "visuotactile": touch}
    (bench.scratch / "brief.yaml").write_text(yaml.safe_dump(profile | {"scooping": {"training": brief}}))
    for count in COUNTS:
        dataset = collect(TASK, count, bench.scratch, sensors=(*RECORDED_SENSORS, *TACTILE)).folder
        for index, models in enumerate(MODELS):
            out = bench.scratch / f"trained{count}-{index}"
            options = ("--dataset", dataset, "--profile", "brief.yaml", "--cache", out, "--out", out, "--workers", 1)
            megabytes = bench.command("train", *models.split(), *options).megabytes
            yield f"{models} on {count} episodes: at most {megabytes:.0f} MB"
            yield from map(_summary, sorted((out / "tensorboard").iterdir()))


def _summary(log: Path) -> str:
    curves = EventAccumulator(str(log)).Reload()
    rate = np.median([point.value for point in curves.Scalars("steps_per_second")])
    wait = np.median([point.value for point in curves.Scalars("data_wait")])
    return f"  {log.name.rpartition('_')[0]}: {rate:.1f} steps/s, {wait:.1%} waiting for data"
