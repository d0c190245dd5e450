"""Random, extreme and ramming actions in every task: `python tests/soak.py [STEPS]`, a million by default."""

import sys
from collections import Counter

import gymnasium
import mujoco
import numba
import numpy as np
import psutil

import wrenchbench
from wrenchbench.controllers.frames import combine, dot, put_vec, sub, vec_at
from wrenchbench.envs.sensors import SENSORS
from wrenchbench.envs.sim.native import watching_ticks
from wrenchbench.envs.sim.rendering.raycast import PLANE, geom_view, hit, normal_at
from wrenchbench.envs.sim.rig import STOP_CAUSES

SOFTEST = 0.02  # m by which a falling sponge may sink into the table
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
def crossing(pairs, entries, kinds, halves, before, after):
    """A pair whose mover's middle has left the obstacle on the side opposite to where it went in, or -1.

    `entries` keeps the normal at which each mover went in. Paths are straight between steps, as the obstacle sees them.
    """
    for index, (mover, obstacle) in enumerate(pairs):
        kind, half = kinds[obstacle], vec_at(halves[obstacle], 0)
        start = geom_view(before[0][obstacle], before[1][obstacle], before[0][mover], before[1][mover])[0]
        end = geom_view(after[0][obstacle], after[1][obstacle], after[0][mover], after[1][mover])[0]
        if kind == PLANE:
            if end[2] < -halves[mover].max() - SOFTEST <= start[2]:
                return index
            continue
        share = hit(kind, start, sub(end, start), half)
        if 0.0 < share < 1.0:
            put_vec(entries[index], 0, normal_at(kind, half, combine(start, 1 - share, end, share)))
        share = hit(kind, end, sub(start, end), half)
        if 0.0 < share < 1.0:
            facing = dot(entries[index], normal_at(kind, half, combine(end, 1 - share, start, share)))
            entries[index] = 0.0
            if facing < -0.5:
                return index
    return -1


class Watch:
    """Notes what has gone through what, between one look at a world and the next."""

    def __init__(self, world):
        self.world, self.pairs, self.found = world, solid_pairs(world.model), []
        self.entries, self.before = np.zeros((len(self.pairs), 3)), self.poses()

    def poses(self):
        return self.world.geom_position.copy(), self.world.geom_rotation.copy()

    def look(self):
        before, self.before = self.before, self.poses()
        index = crossing(self.pairs, self.entries, *self.world.shapes[:2], before, self.before)
        if index >= 0:
            self.found.append(" went through ".join(describe(self.world.model, geom) for geom in self.pairs[index]))


def passages(env, seed, taken):
    """Looks at every physics step, since what tumbles round a corner within a step only seems to go through it."""
    env.reset(seed=seed)
    watch = Watch(env.unwrapped.rig.world)
    with watching_ticks(env.unwrapped.rig, watch.look):
        for action in taken:
            env.step(action)
    return watch.found


def soak(task, steps):
    """The count of each cause of an episode's end, the faults, and the deepest overlap in metres."""
    ends, faults, deepest = Counter(), [], 0.0
    options = {"sensors": SENSORS, "image_size": 16, "tactile_shape": (6, 8), "split": "test"}
    envs = {
        control: gymnasium.make(wrenchbench.env_id(task), control=control, **options) for control in ("delta", "target")
    }
    while steps > 0:
        seed, taken = ends.total(), []
        style = STYLES[seed % len(STYLES)]
        env = envs["target" if style == "extreme" else "delta"]
        env.reset(seed=seed)
        watch, found = Watch(env.unwrapped.rig.world), []
        for action in actions(env, style, np.random.default_rng((seed, len(task)))):
            observation, reward, terminated, truncated, info = env.step(action)
            taken.append(action)
            watch.look()
            found += ["not finite"] * (not all(np.isfinite(value).all() for value in (reward, *observation.values())))
            deepest = max(deepest, -watch.world.data.contact.dist.min(initial=0.0))
            if terminated or truncated:
                break
        found += passages(env, seed, taken) if watch.found else []
        faults += [f"seed {seed} ({style}): {fault}" for fault in dict.fromkeys(found)]
        ends[info["failure"] if info["failure"] in STOP_CAUSES.values() else "other"] += 1
        steps -= len(taken)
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
