"""Wild actions. soak.py does this at length."""

import pytest
import soak
from support import make


@pytest.mark.parametrize("task", ["SpongeWipe", "PegInsert", "WhiteCupOnSaucer", "OpenDrawer"])
def test_wild_actions_break_nothing(task):
    ends, faults, _ = soak.soak(task, 600)
    assert not faults
    assert ends["force_limit"]
    assert not ends["diverged"]


def test_the_soak_notices_what_goes_through_a_wall():
    env = make("LiftBottle")
    env.reset(seed=0)
    world = env.unwrapped.rig.world
    watch = soak.Watch(world)
    world.geom_position[world.model.geom_bodyid == world.model.body("bottle").id, 0] += 0.3
    watch.look()
    (finding,) = watch.found
    assert "bottle" in finding
    assert "went through wall" in finding
