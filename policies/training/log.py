"""A training run's progress bar, and its log for TensorBoard."""

import time
from pathlib import Path

from wrenchbench.common.progress import progress_bar

MOST_POINTS = 1000  # of each curve


class TrainingLog:
    """Shows a run's progress, and writes its curves if it has a `folder`.

    Each point is a mean over the steps since the last. `data_wait` is the share of time spent on batches.
    """

    def __init__(self, name: str, first: int, steps: int, folder: Path | None, quiet: bool) -> None:
        self._bar = progress_bar(desc=name, total=steps, initial=first, mininterval=2.0, unit="step", disable=quiet)
        self._every = max(steps // MOST_POINTS, 1)
        self._steps = steps
        self._writer = None
        if folder and not quiet:
            from torch.utils.tensorboard import SummaryWriter  # slow to import

            self._writer = SummaryWriter(folder, purge_step=first + 1, flush_secs=10)
        self._losses: list[dict[str, float]] = []
        self._since = time.perf_counter()
        self._waited = 0.0

    def add(self, step: int, losses: dict[str, float], learning_rate: float, waited: float) -> None:
        """Records one step, of which `waited` seconds went on waiting for the batch."""
        self._losses.append(losses)
        self._waited += waited
        self._bar.update()
        if (step + 1) % self._every and step + 1 < self._steps:
            return
        now = time.perf_counter()
        count = len(self._losses)
        means = {name: sum(each[name] for each in self._losses) / count for name in losses}
        self._bar.set_postfix(means, refresh=False)
        if self._writer:
            elapsed = now - self._since
            points = {f"loss/{name}": mean for name, mean in means.items()}
            points["loss/total"] = sum(means.values())
            points["learning_rate"] = learning_rate
            points["steps_per_second"] = count / elapsed
            points["data_wait"] = self._waited / elapsed
            for name, value in points.items():
                self._writer.add_scalar(name, value, step + 1)
        self._losses = []
        self._since = now
        self._waited = 0.0

    def close(self) -> None:
        """Ends the progress bar, and flushes the curves."""
        self._bar.close()
        if self._writer:
            self._writer.close()
