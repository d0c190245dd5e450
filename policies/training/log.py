"""A training run's progress bar, and its log for TensorBoard."""

import time
from pathlib import Path

from wrenchbench.common.progress import progress_bar

MOST_POINTS = 1000  # of each curve


class TrainingLog:
    """Each point is a mean over the steps since the last. `data_wait` is the share of time spent on batches."""

    def __init__(self, name: str, first: int, steps: int, folder: Path | None, quiet: bool) -> None:
        self._bar = progress_bar(desc=name, total=steps, initial=first, mininterval=2.0, unit="step", disable=quiet)
        self._every, self._steps, self._writer = max(steps // MOST_POINTS, 1), steps, None
        if folder and not quiet:
            from torch.utils.tensorboard import SummaryWriter  # slow to import

            self._writer = SummaryWriter(folder, purge_step=first + 1, flush_secs=10)
        self._losses: list[dict[str, float]] = []
        self._since, self._waited = time.perf_counter(), 0.0

    def add(self, step: int, losses: dict[str, float], learning_rate: float, waited: float) -> None:
        self._losses.append(losses)
        self._waited += waited
        self._bar.update()
        if (step + 1) % self._every and step + 1 < self._steps:
            return
        now, count = time.perf_counter(), len(self._losses)
        means = {name: sum(each[name] for each in self._losses) / count for name in losses}
        self._bar.set_postfix(means, refresh=False)
        if self._writer:
            points = {f"loss/{name}": mean for name, mean in (means | {"total": sum(means.values())}).items()}
            points |= {"learning_rate": learning_rate, "steps_per_second": count / (now - self._since)}
            for name, value in (points | {"data_wait": self._waited / (now - self._since)}).items():
                self._writer.add_scalar(name, value, step + 1)
        self._losses, self._since, self._waited = [], now, 0.0

    def close(self) -> None:
        self._bar.close()
        if self._writer:
            self._writer.close()
