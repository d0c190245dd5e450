"""Random, extreme and ramming actions in every task: `python tests/soak.py [STEPS]`, a million by default."""

import sys
from collections import Counter

import gymnasium
import mujoco
import numba
import numpy as np
import psutil

import wrenchbench
from wrenchbench.controllers.frames import sub, vec_at
from wrenchbench.envs.sensors import SENSORS
from wrenchbench.envs.sim.raycast import geom_view, hit

STYLES = ("random", "extreme", "ramming", "expert, then ramming")


def actions(env, style, rng):
    """Yields actions for ever, each for a few steps."""
    rig, space = env.unwrapped.rig, env.action_space
    if style == "expert, then ramming":  # so that it rams with something in its hand, or from inside a bore
        expert = wrenchbench.make_expert(env)
        expert.reset("", 0)
        for _ in range(rng.integers(10, 70)):
            yield expert.act({})
    while True:
        if style == "random":
            action = rng.uniform(-1, 1, 7)
        elif style == "extreme":
            action = np.where(rng.random(space.shape) < 0.5, space.low, space.high)
            action[3:9] = rng.uniform(-2, 2, 6)
        else:
            aim = rig.world.geom_position[rng.integers(-6, 0)] - rig.world.tcp_position + rng.normal(0, 0.01, 3)
            action = np.concatenate((aim / np.abs(aim).max(), rng.uniform(-1, 1, 4) * rng.integers(2)))
        for _ in range(rng.integers(1, 3 if style == "random" else 25)):
            yield action


def solid_pairs(model):
    """(mover, obstacle) for all geoms that MuJoCo keeps apart."""
    meet = (model.geom_contype[:, None] & model.geom_conaffinity) | (
        model.geom_conaffinity[:, None] & model.geom_contype
    )
    weld = model.body_weldid[model.geom_bodyid]
    parent = model.body_weldid[model.body_parentid[weld]]
    related = (
        (weld[:, None] == weld) | ((parent[:, None] == weld) & (weld > 0)) | ((weld[:, None] == parent) & (parent > 0))
    )
    return np.argwhere((meet > 0) & ~related & (model.body_dofnum[weld] > 0)[:, None])


@numba.njit
def crossing(pairs, kinds, halves, before, after):
    """A pair whose mover's middle has entered the obstacle between two moments, as the obstacle sees it, or -1."""
    for index, (mover, obstacle) in enumerate(pairs):
        start = geom_view(before[0][obstacle], before[1][obstacle], before[0][mover], before[1][mover])[0]
        end = geom_view(after[0][obstacle], after[1][obstacle], after[0][mover], after[1][mover])[0]
        if 0.0 < hit(kinds[obstacle], start, sub(end, start), vec_at(halves[obstacle], 0)) < 1.0:
            return index
    return -1


def soak(task, steps, seed=0):
    """The count of each cause of an episode's end, the faults, and the deepest overlap in metres."""
    rng, ends, faults, deepest = np.random.default_rng(seed), Counter(), [], 0.0
    options = {"sensors": SENSORS, "image_size": 16, "tactile_shape": (6, 8), "split": "test"}
    envs = {
        control: gymnasium.make(wrenchbench.env_id(task), control=control, **options) for control in ("delta", "target")
    }
    while steps > 0:
        episode = seed + ends.total()
        style = STYLES[episode % len(STYLES)]
        env = envs["target" if style == "extreme" else "delta"]
        env.reset(seed=episode)
        world = env.unwrapped.rig.world
        pairs, poses = solid_pairs(world.model), (world.geom_position, world.geom_rotation)
        for step, action in enumerate(actions(env, style, rng)):
            before = tuple(map(np.copy, poses))
            observation, reward, terminated, truncated, info = env.step(action)
            where, steps = f"{task}, episode {episode} ({style}), step {step}", steps - 1
            if not all(np.isfinite(value).all() for value in (reward, *observation.values())):
                faults.append(f"{where}: not finite")
            if (index := crossing(pairs, *world.shapes[:2], before, poses)) >= 0:
                mover, obstacle = (describe(world.model, geom) for geom in pairs[index])
                faults.append(f"{where}: {mover} went into {obstacle}")
            deepest = max(deepest, -world.data.contact.dist.min(initial=0.0))
            if terminated or truncated:
                break
        ends[info["failure"] if info["failure"] in ("force_limit", "diverged") else "other"] += 1
    return ends, faults, deepest


def describe(model, geom):
    kind = mujoco.mjtGeom(model.geom_type[geom]).name.removeprefix("mjGEOM_").lower()
    return f"{model.body(model.geom_bodyid[geom]).name}'s {kind} {geom}"


if __name__ == "__main__":
    each, found = -(-int(sys.argv[1] if sys.argv[1:] else 10**6) // len(wrenchbench.tasks())), 0
    for task in sys.argv[2:] or wrenchbench.tasks():
        ends, faults, deepest = soak(task, each)
        found += len(faults) + ends["diverged"]
        memory = psutil.Process().memory_info().rss / 2**20
        print(
            f"{task}: {dict(ends)}; overlap up to {1e3 * deepest:.1f} mm; {memory:.0f} MB",
            *faults,
            sep="\n  ",
            flush=True,
        )
    sys.exit(bool(found))
