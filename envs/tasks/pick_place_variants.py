"""The pick-and-place tasks: what is on the table, and what is asked for."""

from typing import ClassVar

from wrenchbench.envs.sim.world import World
from wrenchbench.envs.tasks.pick_place import PickAndPlace, Request

CAN_IN_BOWL = Request("place the can in the bowl", item="can", goal="bowl")
WHITE_CUP_ON_SAUCER = Request("pick up the white cup and place it on the red saucer", item="cup", goal="saucer")
RED_CUP_ON_SAUCER = Request("pick up the red cup and place it on the white saucer", item="cup", goal="saucer")
PEPPER_IN_POT = Request("place the pepper in the pot", item="pepper", goal="pot")
GRAPES_IN_POT = Request("place the grapes in the pot", item="grapes", goal="pot")
PEPPER_ON_PLATE = Request("place the pepper on the plate", item="pepper", goal="plate")
BEANS_IN_BOWL = Request("pick up the beans and place them in the bowl", item="beans", goal="bowl")
PEAR_IN_BOWL = Request("pick up the pear and place it in the bowl", item="pear", goal="bowl")
BLOCK_IN_BOWL = Request("place the block in the bowl", item="block", goal="bowl")
PIZZA_IN_BIN = Request("place the pizza in the bin", item="pizza", goal="bin")
CLUTTER = ("apple", "pepper", "grapes", "carton")


class PickPlace(PickAndPlace):
    """The can goes in the bowl, or the cup on the saucer. Two of the distractors are held out."""

    requests: ClassVar = {CAN_IN_BOWL: 0.7, WHITE_CUP_ON_SAUCER: 0.3}
    items = ("can", "cup")
    goals = ("bowl", "saucer")
    distractors = ("pear", "block")
    held_out_distractors = ("apple", "carton")


class CanInBowl(PickPlace):
    """The table is that of `PickPlace`, and the can is always asked for."""

    requests: ClassVar = {CAN_IN_BOWL: 1.0}


class WhiteCupOnSaucer(PickPlace):
    """The table is that of `PickPlace`, and the cup is always asked for."""

    requests: ClassVar = {WHITE_CUP_ON_SAUCER: 1.0}


class PickPlaceDiverse(PickAndPlace):
    """The pepper goes in the pot or on the plate, or the grapes go in the pot."""

    requests: ClassVar = {PEPPER_IN_POT: 0.4, GRAPES_IN_POT: 0.2, PEPPER_ON_PLATE: 0.4}
    items = ("pepper", "grapes")
    goals = ("pot", "plate")
    distractors = ("pear", "block", "apple")


class PepperInPot(PickPlaceDiverse):
    """The table is that of `PickPlaceDiverse`, and the pepper always goes in the pot."""

    requests: ClassVar = {PEPPER_IN_POT: 1.0}


class GrapesInPot(PickPlaceDiverse):
    """The table is that of `PickPlaceDiverse`, and the grapes always go in the pot."""

    requests: ClassVar = {GRAPES_IN_POT: 1.0}


class PepperOnPlate(PickPlaceDiverse):
    """The table is that of `PickPlaceDiverse`, and the pepper always goes on the plate."""

    requests: ClassVar = {PEPPER_ON_PLATE: 1.0}


class BeansInBowl(PickAndPlace):
    """The beans go in the bowl."""

    requests: ClassVar = {BEANS_IN_BOWL: 1.0}
    items = ("beans", "pear")
    goals = ("bowl", "plate")
    distractors = ("block", *CLUTTER)


class PearInBowl(PickAndPlace):
    """The pear, which is a distractor in other tasks, goes in the bowl."""

    requests: ClassVar = {PEAR_IN_BOWL: 1.0}
    items = ("pear", "block")
    goals = ("bowl", "saucer")
    distractors = ("beans", *CLUTTER)


class BlockInBowl(PearInBowl):
    """The table is that of `PearInBowl`, and the block is asked for."""

    requests: ClassVar = {BLOCK_IN_BOWL: 1.0}


class PizzaInBin(PickAndPlace):
    """The pizza goes in the bin, which is the only goal."""

    requests: ClassVar = {PIZZA_IN_BIN: 1.0}
    items = ("pizza",)
    goals = ("bin",)
    distractors = ("pear", "block", *CLUTTER)


class RedCupOnSaucer(PickAndPlace):
    """The cup goes on the saucer, with their colours the other way round from `WhiteCupOnSaucer`."""

    requests: ClassVar = {RED_CUP_ON_SAUCER: 1.0}
    items = ("cup", "block")
    goals = ("saucer", "bowl")
    distractors = ("pear", *CLUTTER)

    def paint(self, world: World) -> None:
        """Makes the cup red and the saucer white."""
        super().paint(world)
        world.colour("cup", (0.8, 0.1, 0.1))
        world.colour("saucer", (0.97, 0.97, 0.97))
