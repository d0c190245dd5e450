"""Gathers the evidence for a task's certificate: it trains, tunes and scores the policy with force and its rivals."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from wrenchbench.benchmarks.certification import network, signals
from wrenchbench.benchmarks.certification.network import Lesson, Network
from wrenchbench.benchmarks.certification.players import Imitator, Recording, Scripted, ToldTruth, record
from wrenchbench.benchmarks.certification.twins import compare_twins
from wrenchbench.benchmarks.scoring import ladder
from wrenchbench.benchmarks.scoring.certificate import Attempt, Certificate
from wrenchbench.benchmarks.scoring.evaluation import episode_seeds
from wrenchbench.benchmarks.scoring.results import provenance
from wrenchbench.benchmarks.scoring.search import Round, search, settings_at, without_fault
from wrenchbench.common.errors import InputError
from wrenchbench.common.files import superseding
from wrenchbench.common.parallel import Workers, batches, parallel_map
from wrenchbench.common.progress import progress_bar
from wrenchbench.envs.registry import env_id, expert_of, short_name, task_class
from wrenchbench.envs.rollout import run_episodes
from wrenchbench.envs.tasks.observing import ObservingScript

T = TypeVar("T")
BATCH = 10  # episodes in a job
WITHOUT_SENSOR = np.concatenate((signals.MOTION, signals.COMMANDS))
LEARNERS = {  # the signals whose history each one reads
    "with_force": np.concatenate((signals.MOTION, signals.WRENCHES)),
    "without_force": signals.MOTION,
    "observer": WITHOUT_SENSOR,
}
# In N/m, along the tool's axis and across it. The first is that of the demonstrations.
STIFFNESSES = ((1000.0, 1000.0), (300.0, 300.0), (3000.0, 3000.0), (1000.0, 50.0), (1000.0, 300.0), (300.0, 1000.0))
PROBE_ROUNDS = 2  # in which the probe acts on its own guesses, and is then taught the truth of what it met
TAUGHT_BY_EXPERT = (
    "learned_from_expert"  # a setting of the probe; above a half, the expert's episodes were among its data
)


@dataclass(frozen=True)
class Effort:
    """How much work goes into a certificate.

    Attributes:
        twins: How many pairs of twins are compared.
        demonstrations: How many disturbed episodes of the expert the networks learn from, failures left out.
        updates: How many batches each network learns from.
        probing: How many episodes the probe plays in each round of its training.
        tuning: How many episodes each stiffness gets.
        rounds: Of the searches for the blind scripts' settings and the probe's.
        episodes: How many each policy is scored on in the end.
    """

    twins: int
    demonstrations: int
    updates: int
    probing: int
    tuning: int
    rounds: tuple[Round, ...]
    episodes: int


FULL = Effort(
    twins=10,
    demonstrations=300,
    updates=6000,
    probing=100,
    tuning=20,
    rounds=(Round(tries=7, stray=None, episodes=6), Round(tries=2, stray=0.12, episodes=12), Round(0, 0.0, 25)),
    episodes=100,
)
QUICK = Effort(
    twins=3,
    demonstrations=150,
    updates=3000,
    probing=30,
    tuning=0,
    rounds=(Round(tries=2, stray=None, episodes=5),),
    episodes=30,
)


def certify_all(
    tasks: Sequence[str], out: Path, workers: Workers, effort: Effort = FULL, seed: int = 0
) -> Iterator[Certificate]:
    """Yields each task's certificate, once it has been written to `out`/TASK.json.

    Raises:
        InputError: If a task is unknown or has no expert, or a script's own code fails.
    """
    names = {task: short_name(task) for task in tasks}
    for task, name in names.items():
        expert_of(task)
        if list(names.values()).count(name) > 1:
            raise InputError(f"Two of the tasks are called {name}. Certify them into different folders.")
    out.mkdir(parents=True, exist_ok=True)
    for task, name in names.items():
        certificate = certify(task, workers, effort, seed)
        with superseding(out) as scratch:
            (scratch / f"{name}.json").write_text(certificate.model_dump_json(indent=2) + "\n", encoding="utf-8")
        yield certificate


def certify(
    task: str,
    workers: Workers = None,
    effort: Effort = FULL,
    seed: int = 0,
    scripts: Mapping[str, dict[str, float]] | None = None,
) -> Certificate:
    """Measures whether a task needs force in the policy. It takes some minutes, and uses no test episode.

    Args:
        task: One of `wrenchbench.tasks()`, or a user's `module:Class` or `file.py:Class`.
        workers: A number of processes, None for one a core, or a Dask scheduler's address.
        effort: How much work to do. Only `FULL` can certify.
        seed: Of the networks' training, and of the episodes that are scored.
        scripts: The blind script's settings on each rung, if a search has found them already.

    Returns:
        The evidence. Its `passed` says whether the task is certified, and `str` of it gives the figures.

    Raises:
        InputError: If the task is unknown or has no expert, or a script's own code fails.
    """
    found = task_class(task)
    bench = _Bench(task, workers, effort, seed)
    expert = expert_of(task)
    attempts = {"expert": bench.score("expert", expert)}
    frames, problem = bench.compare_twins() if found.has_hidden_state() else (0, "it draws no hidden state in `hide`")

    teacher = Scripted(expert_of(task, disturbed=True))
    demonstrations = bench.record("demonstrations", lambda _: teacher, range(effort.demonstrations))
    attempts |= bench.learners(demonstrations)
    if "blind" in found.scripts:
        for rung in ladder.RUNGS:
            settings = scripts[rung] if scripts else ladder.search(task, rung, workers, effort.rounds)
            attempts[rung] = bench.score(rung, found.scripts["blind"](settings), settings)
    observes = isinstance(expert, ObservingScript)
    if observes and demonstrations[0].truths.size:
        attempts["told_truth"] = bench.score("told_truth", ToldTruth(expert))
        attempts["probe"] = bench.probe(type(expert), demonstrations)

    rig = {"env_id": env_id(task), "deadband": found.deadband, "motor_encoders": found.motor_encoders}
    return Certificate(
        task=task,
        provenance=provenance(seed) | rig | {"effort": asdict(effort)},
        thorough=effort == FULL,
        twin_frames=frames,
        twin_problem=problem,
        expert_observes=observes,
        attempts=attempts,
    )


@dataclass(frozen=True)
class _Bench:
    """Settings are chosen on the first block of validation episodes, and scores come from a later one."""

    task: str
    workers: Workers
    effort: Effort
    seed: int

    def compare_twins(self) -> tuple[int, str]:
        """Returns how many pairs of frames were compared, and the problem if there is one."""
        jobs = [partial(compare_twins, self.task, [seed]) for seed in range(self.effort.twins)]
        pairs = self._run("comparing twins", jobs)
        problem = next((pair.giveaway for pair in pairs if pair.giveaway), "")
        if not any(pair.distinct for pair in pairs):
            problem = "`hide` draws the same in every twin"
        return sum(pair.frames for pair in pairs), problem

    def learners(self, demonstrations: Sequence[Recording]) -> dict[str, Attempt]:
        """Trains one network for each set of signals on the same episodes, and scores each at its best stiffness."""
        lessons = [episode.imitation() for episode in demonstrations if episode.score == 1.0]
        if not lessons:
            raise InputError(f"The expert of {self.task} fails all its disturbed episodes, so nothing can be learned.")
        jobs = [self._training(lessons, columns, robust=True) for columns in LEARNERS.values()]
        attempts = {}
        for name, trained in zip(LEARNERS, self._run("training", jobs), strict=True):
            along, across = self._best_stiffness(name, trained)
            settings = {"stiffness_along": along, "stiffness_across": across}
            attempts[name] = self.score(name, Imitator(trained, (along, across)), settings)
        return attempts

    def probe(self, script: Any, demonstrations: Sequence[Recording]) -> Attempt:
        """Teaches a network the hidden truth from every signal but force, and has the expert's logic act on it.

        An expert's own reactions betray the truth, and a network that has learned to read those fails when it acts. So
        the probe also learns from its own episodes, and the search may choose a network that knows only those.
        """
        count = self.effort.probing
        from_expert = [episode.hidden_truth() for episode in demonstrations]
        own: list[Lesson] = []
        guesser = self._training(from_expert, WITHOUT_SENSOR, robust=False)()
        for index in range(PROBE_ROUNDS):
            if own:
                guesser = self._training([*from_expert[:count], *own], WITHOUT_SENSOR, robust=False)()
            first = self.effort.demonstrations + index * count
            played = self.record("probing", partial(_exploring_probe, script, guesser), range(first, first + count))
            own += [episode.hidden_truth() for episode in played]
        jobs = [self._training(lessons, WITHOUT_SENSOR, robust=False) for lessons in (own, [*from_expert, *own])]
        make = partial(_probe, script, self._run("training the probe", jobs))
        ranges = script.ranges | {TAUGHT_BY_EXPERT: (0.0, 1.0)}
        settings = search(make, ranges, self.task, "probe", self.workers, self.effort.rounds)
        return self.score("probe", make(settings), settings)

    def record(self, label: str, player_for: Callable[[int], Scripted], seeds: range) -> list[Recording]:
        """Records training episodes. `player_for` takes the first seed of each batch of them."""
        jobs = [partial(record, player_for(some[0]), self.task, some) for some in batches(seeds, BATCH)]
        return [episode for batch in self._run(label, jobs) for episode in batch]

    def score(self, name: str, policy: Any, settings: dict[str, float] | None = None) -> Attempt:
        """Scores a policy on episodes that nothing was chosen on."""
        return self._attempt(f"scoring {name}", policy, episode_seeds(self.effort.episodes, self.seed + 1), settings)

    def _attempt(self, label: str, policy: Any, seeds: range, settings: dict[str, float] | None = None) -> Attempt:
        jobs = [partial(run_episodes, policy, self.task, "validation", some) for some in batches(seeds, BATCH)]
        records = [without_fault(record) for batch in self._run(label, jobs) for record in batch]
        return Attempt(
            score=float(np.mean([record.score for record in records])),
            episodes=len(records),
            failures=Counter(record.failure for record in records if record.failure),
            settings=settings or {},
        )

    def _best_stiffness(self, name: str, trained: Network) -> tuple[float, float]:
        scores = {}
        for stiffness in STIFFNESSES if self.effort.tuning else ():
            attempt = self._attempt(f"tuning {name}", Imitator(trained, stiffness), range(self.effort.tuning))
            scores[stiffness] = attempt.score
            if attempt.score == 1.0:
                break
        return max(scores, key=scores.__getitem__, default=STIFFNESSES[0])

    def _training(self, lessons: Sequence[Lesson], columns: np.ndarray, robust: bool) -> Callable[[], Network]:
        return partial(network.train, lessons, columns, self.effort.updates, robust, self.seed)

    def _run(self, label: str, jobs: Sequence[Callable[[], T]]) -> list[T]:
        title = f"{short_name(self.task)}: {label}"
        return list(progress_bar(parallel_map(jobs, self.workers), title, len(jobs), leave=False, mininterval=2.0))


def _exploring_probe(script: Any, guesser: Network, seed: int) -> Scripted:
    """The probe with random settings, so that it meets all that the search may try."""
    point = np.random.default_rng(seed).random(len(script.ranges))
    return Scripted(script(settings=settings_at(script.ranges, point)), guesser)


def _probe(script: Any, guessers: Sequence[Network], settings: dict[str, float]) -> Scripted:
    own = {name: value for name, value in settings.items() if name != TAUGHT_BY_EXPERT}
    return Scripted(script(settings=own), guessers[settings[TAUGHT_BY_EXPERT] > 0.5])
