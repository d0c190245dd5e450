"""Collection and evaluation on a Dask cluster.

    python examples/cluster.py

This cluster is local. On a real one, dask-jobqueue's `SLURMCluster` goes in the place of `LocalCluster`.
"""

from pathlib import Path

from distributed import LocalCluster

import wrenchbench
from wrenchbench.demonstrations.collect import collect
from wrenchbench.envs.registry import expert_of

TASK = "PegInsert"
DEMONSTRATIONS = 30
OUT = Path("runs/demonstrations")

if __name__ == "__main__":
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as cluster:
        # `workers` takes a scheduler's address as well as a number of processes. On the command line it is --scheduler.
        address = cluster.scheduler_address
        store = collect(TASK, DEMONSTRATIONS, OUT, workers=address)
        result = wrenchbench.evaluate(expert_of(TASK), TASK, episodes=20, workers=address)
    print(f"{len(store.seeds())} demonstrations; the expert scores {result.summary}")
