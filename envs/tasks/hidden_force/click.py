"""Push a part into its housing until it clicks, and let go. How deep its seat lies is hidden."""

import math
from typing import ClassVar

import numpy as np

from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.stepping import LEFT_FINGER, RIGHT_FINGER
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import DOWN, UPRIGHT, World, pitched, yawed
from wrenchbench.envs.tasks.bodies import LOAD_FORCE
from wrenchbench.envs.tasks.hidden_force import click_scene
from wrenchbench.envs.tasks.hidden_force.click_scene import RIBS, Mechanism, scene
from wrenchbench.envs.tasks.hidden_force.click_scripts import BatterySlider, BlindBatterySlider, BlindPresser, Presser
from wrenchbench.envs.tasks.script import HOLDING_SQUEEZE

# m. A latched bolt bears on its ledge only after a longer way back, so a tug cannot test the latch and go unpunished.
PULLED_BACK = 0.0015
LATCHED_SHARE = 0.1  # of its throw, beyond which the bolt is out; its ring never takes it that far back
REWARDED_RISE = 0.07  # m, up to which leaving a seated part earns a reward
RIB_GAPS = (0.5, 0.9)  # how near to a rib's root the part passes, as shares of its free length
COLOUR_SPREAD = 0.05


def _squeeze(world: World) -> float:
    """Returns the true grip force of the finger that presses less, in newtons."""
    x, y, z = world.tcp_rotation[:, 0].tolist()  # towards the left finger
    forces = world.loads[LEFT_FINGER : RIGHT_FINGER + 1, LOAD_FORCE].tolist()
    left, right = (x * force[0] + y * force[1] + z * force[2] for force in forces)
    return min(left, -right)


class Click(Task):
    """A part on a guide latches at a hidden depth, with a click that only a force sensor notices.

    Withdrawing is final, whether the hand loosens its grip or pulls the part back. The part must be latched by then.
    Nothing stops one that is pushed on past its seat, and it then crushes the contacts behind it.

    Attributes:
        mechanism: The sizes of the guide and its latch. Each variant sets this and the next five on the class.
        tilt: The housing's rotation before its yaw, (3, 3). The part slides along its x axis.
        starts: The least and the greatest position at which the TCP starts.
        most_yaw: Of the housing and the hand, in radians.
        colours: Pairs of colours, for the part and for its housing.
        held_out_colours: Further pairs, which demonstrations never show.
        start: Where the TCP starts, (3,).
        axis: The direction in which the part goes in, (3,).
        seat: The hidden depth at which it latches.
        ribs: The hidden roots of the ribs in the housing's frame, (RIBS, 3).
    """

    max_steps = 120
    state_size = 4
    motor_encoders = True
    starts_holding = True

    mechanism: ClassVar[Mechanism]
    tilt: ClassVar[np.ndarray]
    starts: ClassVar[tuple[tuple[float, ...], tuple[float, ...]]]
    most_yaw: ClassVar[float]
    colours: ClassVar[tuple]
    held_out_colours: ClassVar[tuple]

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.start = rng.uniform(*self.starts)
        self.yaw = rng.uniform(-self.most_yaw, self.most_yaw)
        self.axis = yawed(self.yaw) @ self.tilt[:, 0]
        choices = self.colours + self.held_out_colours if held_out else self.colours
        self.paints = rng.choice(choices) + rng.uniform(-COLOUR_SPREAD, COLOUR_SPREAD, (2, 3))
        self.deepest = 0.0

    def hide(self, rng: np.random.Generator) -> None:
        """Draws the seat's depth, and a rib in each stretch of the guide, whatever that depth is."""
        mechanism = self.mechanism
        self.seat = rng.uniform(*mechanism.seats)
        clear = mechanism.rib_length  # at the start, so that the part is at rest there
        depths = clear + (np.arange(RIBS) + rng.random(RIBS)) * (mechanism.travel - clear) / RIBS
        gaps = mechanism.rib_length * rng.uniform(*RIB_GAPS, RIBS)
        self.ribs = np.column_stack((depths, gaps, np.zeros(RIBS)))

    def arrange(self, world: World) -> None:
        """Places the housing and what it hides, with the part just inside its mouth and already in the hand."""
        model = world.model
        rotation = yawed(self.yaw) @ self.tilt
        world.place("housing", self.start, rotation)
        world.place("seat", self.start + self.seat * self.axis, rotation)
        world.place_hand(self.start, yawed(self.yaw) @ DOWN, holding=self.mechanism.grip_width)
        first_rib = model.site("rib0").id
        world.change("site_pos", slice(first_rib, first_rib + RIBS), self.ribs)
        world.change("dof_damping", model.joint("bolt").dofadr[0], self.mechanism.bolt_damping(model.opt.timestep))
        self.part = model.body("part").id
        self.first_joint = model.joint("depth").qposadr[0]

    def paint(self, world: World) -> None:
        """Colours the part and its housing."""
        world.colour("part", self.paints[0])
        world.colour("housing", self.paints[1])

    def depth_and_latch(self, world: World) -> tuple[float, bool]:
        """Returns how far the part has gone in, in metres, and whether its bolt has shot out."""
        depth, bolt = world.qpos[self.first_joint : self.first_joint + 2].tolist()
        return depth, bolt > LATCHED_SHARE * self.mechanism.bolt_throw

    def judge(self, world: World) -> Verdict:
        """Settles the outcome when the hand withdraws. It rewards nearing the seat, and then rising from the part."""
        depth, latched = self.depth_and_latch(world)
        overtravel = self.mechanism.overtravel
        self.deepest = max(self.deepest, depth)
        crushed = self.deepest > self.seat + overtravel
        # In a firmer grip no force short of a safety stop makes the pads slip, so the width shows nothing of the click.
        let_go = _squeeze(world) < HOLDING_SQUEEZE
        if not crushed and (let_go or depth < self.deepest - PULLED_BACK):
            self.commit("" if latched else "not_latched")

        best_depth = self.seat + overtravel / 2
        potential = -0.7 * abs(depth - best_depth) / best_depth
        if latched and let_go:
            rise = float(world.tcp_position[2] - world.body_position[self.part, 2])
            potential += 0.3 * min(rise / REWARDED_RISE, 1.0)
        return Verdict(
            reward=self.progress(potential),
            failure="crushed" if crushed else "",
            shortfall="not_let_go" if latched else "not_latched",
        )

    def state(self, world: World) -> np.ndarray:
        """Returns the part's depth, the seat's, whether it is latched, and the housing's yaw."""
        depth, latched = self.depth_and_latch(world)
        return np.array([depth, self.seat, latched, self.yaw])

    def sight(self, world: World) -> np.ndarray:
        """Returns where the TCP is with the part at the mouth, the direction in which that goes in, and the yaw."""
        return np.concatenate((self.start, self.axis, (self.yaw,)))

    def truth(self, world: World) -> np.ndarray:
        """Returns 1 once the bolt has shot out, and 0 before."""
        _, latched = self.depth_and_latch(world)
        return np.array([float(latched)])


class ClickSeat(Click):
    """A slim round plug goes down into its socket."""

    instruction = "push the plug in until it clicks"
    scripts: ClassVar = {"expert": Presser, "blind": BlindPresser}
    mechanism = click_scene.PLUG
    mjcf = scene(mechanism, part=click_scene.PLUG_GEOMS, housing=click_scene.SOCKET_GEOMS)
    tilt = pitched(math.pi / 2)
    starts = ((0.45, -0.04, click_scene.PLUG_HEIGHT), (0.53, 0.04, click_scene.PLUG_HEIGHT))
    most_yaw = math.radians(20)
    colours = (((0.15, 0.35, 0.85), (0.85, 0.85, 0.82)), ((0.93, 0.55, 0.1), (0.55, 0.58, 0.62)))
    held_out_colours = (((0.5, 0.2, 0.75), (0.8, 0.78, 0.65)),)


class ClickBattery(Click):
    """A heavy battery pack slides along rails into its bay. It goes further than the plug, and rings more slowly."""

    instruction = "slide the battery into its bay until it clicks"
    scripts: ClassVar = {"expert": BatterySlider, "blind": BlindBatterySlider}
    mechanism = click_scene.BATTERY
    mjcf = scene(mechanism, part=click_scene.BATTERY_GEOMS, housing=click_scene.BAY_GEOMS)
    tilt = UPRIGHT
    starts = ((0.38, -0.04, click_scene.BATTERY_HEIGHT), (0.44, 0.04, click_scene.BATTERY_HEIGHT))
    most_yaw = math.radians(20)
    colours = (((0.93, 0.75, 0.1), (0.3, 0.32, 0.36)), ((0.93, 0.45, 0.1), (0.1, 0.45, 0.5)))
    held_out_colours = (((0.65, 0.82, 0.15), (0.22, 0.3, 0.5)),)
