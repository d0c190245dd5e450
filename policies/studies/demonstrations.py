"""The demonstrations that a study learns from, filed in the cache under their identity."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wrenchbench.common.errors import InputError
from wrenchbench.common.identity import code_identity, identity
from wrenchbench.common.parallel import Workers
from wrenchbench.demonstrations.collect import collect, collection_identity
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs import registry
from wrenchbench.policies.training import ranks
from wrenchbench.policies.training.samples import Sources

Counts = Mapping[str, int]  # of episodes, by task or by a dataset's folder


@dataclass(frozen=True)
class DemonstrationCache:
    """Demonstrations with one set of the env's options. A user's dataset is taken as it is.

    Attributes:
        cache: The folder that they go under.
        options: The env's, with `sensors` among them.
    """

    cache: Path
    options: dict[str, Any]
    _identities: dict[str, str] = field(default_factory=dict)

    def fill(self, counts: Counts, workers: Workers) -> None:
        """Collects as many as are still missing.

        Raises:
            InputError: If a user's dataset has too few.
        """
        for name, count in counts.items():
            if registry.is_task(name):
                with ranks.first_one_first():
                    collect(name, count, self.store(name).folder.parent, workers, **self.options)
            elif (found := len(self.store(name).seeds())) < count:
                raise InputError(f"{name} has {found} successful episodes, and the profile asks for {count}.")

    def store(self, name: str) -> Store:
        """That of a task, or of a user's dataset."""
        if not registry.is_task(name):
            return Store(name)
        return Store(self.cache / "demonstrations" / self._identity(name) / registry.short_name(name))

    def sources(self, counts: Counts) -> Sources:
        """Each store, with how many of its first episodes to use."""
        return [(self.store(name), count) for name, count in counts.items()]

    def identity(self, counts: Counts) -> str:
        """A name that changes with any of these demonstrations."""
        return identity([(self._identity(name), count) for name, count in counts.items()])

    def _identity(self, name: str) -> str:
        if name not in self._identities:
            source = collection_identity(name) if registry.is_task(name) else self.store(name).identity()
            self._identities[name] = identity(source, self.options)
        return self._identities[name]


def corpus_folder(cache: Path, kind: type, *parts: Any) -> Path:
    """Where the corpus of this class, made from `parts`, is kept."""
    return cache / "corpora" / identity(code_identity(kind.__module__), parts)
