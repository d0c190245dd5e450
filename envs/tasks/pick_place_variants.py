"""The pick-and-place tasks: what is on the table, and what is asked for."""

from typing import ClassVar

from wrenchbench.envs.sim.world import World
from wrenchbench.envs.tasks.pick_place import Order, PickAndPlace

CAN_IN_BOWL = Order("place the can in the bowl", "can", "bowl")
CUP_ON_SAUCER = Order("pick up the white cup and place it on the red saucer", "cup", "saucer")
PEPPER_IN_POT = Order("place the pepper in the pot", "pepper", "pot")
GRAPES_IN_POT = Order("place the grapes in the pot", "grapes", "pot")
PEPPER_ON_PLATE = Order("place the pepper on the plate", "pepper", "plate")
CLUTTER = ("apple", "pepper", "grapes", "carton")


class PickPlace(PickAndPlace):
    orders: ClassVar = {CAN_IN_BOWL: 0.7, CUP_ON_SAUCER: 0.3}
    things, goals = ("can", "cup"), ("bowl", "saucer")
    distractors = ("pear", "block")
    held_out_distractors = ("apple", "carton")


class CanInBowl(PickPlace):
    orders: ClassVar = {CAN_IN_BOWL: 1.0}


class WhiteCupOnSaucer(PickPlace):
    orders: ClassVar = {CUP_ON_SAUCER: 1.0}


class PickPlaceDiverse(PickAndPlace):
    orders: ClassVar = {PEPPER_IN_POT: 0.4, GRAPES_IN_POT: 0.2, PEPPER_ON_PLATE: 0.4}
    things, goals = ("pepper", "grapes"), ("pot", "plate")
    distractors = ("pear", "block", "apple")


class PepperInPot(PickPlaceDiverse):
    orders: ClassVar = {PEPPER_IN_POT: 1.0}


class GrapesInPot(PickPlaceDiverse):
    orders: ClassVar = {GRAPES_IN_POT: 1.0}


class PepperOnPlate(PickPlaceDiverse):
    orders: ClassVar = {PEPPER_ON_PLATE: 1.0}


class BeansInBowl(PickAndPlace):
    orders: ClassVar = {Order("pick up the beans and place them in the bowl", "beans", "bowl"): 1.0}
    things, goals = ("beans", "pear"), ("bowl", "plate")
    distractors = ("block", *CLUTTER)


class PearInBowl(PickAndPlace):
    orders: ClassVar = {Order("pick up the pear and place it in the bowl", "pear", "bowl"): 1.0}
    things, goals = ("pear", "block"), ("bowl", "saucer")
    distractors = ("beans", *CLUTTER)


class BlockInBowl(PearInBowl):
    orders: ClassVar = {Order("place the block in the bowl", "block", "bowl"): 1.0}


class PizzaInBin(PickAndPlace):
    orders: ClassVar = {Order("place the pizza in the bin", "pizza", "bin"): 1.0}
    things, goals = ("pizza",), ("bin",)
    distractors = ("pear", "block", *CLUTTER)


class RedCupOnSaucer(PickAndPlace):
    orders: ClassVar = {Order("pick up the red cup and place it on the white saucer", "cup", "saucer"): 1.0}
    things, goals = ("cup", "block"), ("saucer", "bowl")
    distractors = ("pear", *CLUTTER)

    def paint(self, world: World) -> None:
        super().paint(world)
        world.colour("cup", (0.8, 0.1, 0.1))
        world.colour("saucer", (0.97, 0.97, 0.97))
