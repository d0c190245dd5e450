"""Interrupts collection, training and evaluation at random, and compares what reruns give with an unbroken run.

python tests/interruptions.py kill|share FOLDER
python tests/interruptions.py fill FOLDER    # FOLDER must be on a small file system of its own: this fills it
"""

import contextlib
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

PROFILE = """extends: cpu
episodes: {pretraining: {WhiteboardWipe: 50}, finetuning: {VaseWipe: 50}}
pretraining: &brief {steps: 80, batch: 16}
finetuning: *brief
"""
# Training saves every second here, so that an interruption finds progress to resume from.
PROGRAM = """
from wrenchbench.benchmarks.cli import main
from wrenchbench.policies.training import trainer
trainer.SAVE_EVERY = 1
main()
"""
SUITE = "run --suite backward_transfer --retrain --methods muse --tasks PegInsertDiverse --episodes 50"
LARGEST_DISK = 4 * 2**30


def start(folder, out, cache):
    arguments = [sys.executable, "-c", PROGRAM, *SUITE.split(), "--out", out, "--cache", cache]
    arguments += ["--profile", "small.yaml", "--workers", "1"]
    return subprocess.Popen(
        arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, start_new_session=True
    )


def finish(run):
    error = run.communicate()[1].decode()
    assert run.returncode == 0, error


def outcome(out):
    results = json.loads((out / "results.json").read_bytes())
    return results["rows"], results["provenance"]["checkpoints"]


def finished(folder):
    """When each finished piece of work was written."""
    patterns = ("cache/demonstrations/**/*.h5", "cache/models/*.safetensors", "out/.progress/*/*.json")
    return {path: path.stat().st_mtime_ns for pattern in patterns for path in folder.glob(pattern)}


def interrupt(folder, how, seconds):
    """Returns how the run ended, once it has been at work for a while."""
    run, stamp = start(folder, "out", "cache"), time.time()
    while run.poll() is None and not any(path.stat().st_mtime > stamp for path in folders(folder)):
        time.sleep(0.1)
    time.sleep(seconds)
    if how == "kill":
        with contextlib.suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
    else:
        with contextlib.suppress(OSError), (folder / "ballast").open("wb", buffering=0) as ballast:
            while ballast.write(bytes(2**20)):
                pass
    error = run.communicate()[1].decode()
    (folder / "ballast").unlink(missing_ok=True)
    assert how == "kill" or run.returncode == 0 or (run.returncode == 2 and "No space left" in error[-300:]), error
    return run.returncode


def folders(folder):
    return [Path(place) for top in ("cache", "out") for place, _, _ in os.walk(folder / top)]


if __name__ == "__main__":
    how, folder = sys.argv[1], Path(sys.argv[2])
    assert how != "fill" or shutil.disk_usage(folder).total < LARGEST_DISK, "this would fill a large disk"
    (folder / "small.yaml").write_text(PROFILE)
    finish(start(folder, "unbroken", "unbroken_cache"))
    if how == "share":
        for run in [start(folder, out, "cache") for out in ("out", "other")]:
            finish(run)
        assert outcome(folder / "other") == outcome(folder / "unbroken")
    else:
        rng, kept, longest = random.Random(how), {}, 6.0
        while interrupt(folder, how, rng.uniform(0, longest)):
            now = finished(folder)
            assert kept.items() <= now.items() or (folder / "out/report.html").exists(), "finished work was lost"
            longest = 6.0 if len(now) > len(kept) else 1.6 * longest  # or a slow machine would never finish
            kept, kinds = now, [path.suffix for path in now]
            print("Interrupted with", {suffix: kinds.count(suffix) for suffix in sorted(set(kinds))}, flush=True)
    assert outcome(folder / "out") == outcome(folder / "unbroken")
    print("The records and the weights equal the unbroken run's")
