"""Collection and evaluation on a Dask cluster. This one is local; dask-jobqueue's `SLURMCluster` goes in its place.

python examples/cluster.py
"""

from pathlib import Path

from distributed import LocalCluster

import wrenchbench
from wrenchbench.demonstrations.collect import collect
from wrenchbench.envs.registry import expert_of

if __name__ == "__main__":
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        address = cluster.scheduler_address  # on the command line, this is --scheduler
        store = collect("PegInsert", 30, Path("runs/demonstrations"), workers=address)
        result = wrenchbench.evaluate(expert_of("PegInsert"), "PegInsert", episodes=20, workers=address)
    print(f"{len(store.seeds())} demonstrations; the expert scores {result.summary}")
