"""Erase a drawing from a whiteboard or a vase, or wipe a stain off a counter."""

import math
from abc import abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from wrenchbench.controllers.frames import rotation_matrix
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import DOWN, World, yawed
from wrenchbench.envs.tasks import wipe_ink
from wrenchbench.envs.tasks.wipe_scripts import BlindWiper, VaseExpert, WipeExpert

HANDLE_WIDTH = 0.024
FELT_DEPTH = 0.035  # from the middle of the handle, where the TCP holds it, to the felt's face
FULL_CREDIT, HALF_CREDIT = 0.9, 0.5


class Tool(NamedTuple):
    """A handle over a soft pad, which is called the felt whatever it is made of."""

    half_size: tuple[float, float]
    colour: str = ".85 .7 .15 1"
    felt_colour: str = ".15 .15 .18 1"
    friction: float = 0.3
    softness: float = 0.02  # s, the contact's time constant
    looks: str = ""  # more geoms


NORMAL_ERASER, LARGE_ERASER = Tool((0.02, 0.026)), Tool((0.027, 0.036))
SPONGE = Tool(
    *((0.022, 0.032), ".98 .88 .2 1", ".1 .45 .25 1", 0.6, 0.035),
    # Its body is solid, or a fall would drive its very soft pad through the counter's top.
    '<geom class="look" contype="2" type="box" size=".022 .032 .006" pos="0 0 .021" rgba=".98 .88 .2 1"/>',
)
RAG = Tool(
    *((0.028, 0.034), ".3 .5 .85 1", ".3 .5 .85 1", 0.5, 0.025),
    """<replicate count="5" euler="0 0 72">
      <geom class="look" type="ellipsoid" size=".027 .013 .008" pos=".018 .004 .023" euler="0 -20 15"
            rgba=".4 .6 .9 1"/>
    </replicate>""",
)


class Wipe(Task):
    max_steps = 200
    state_size = 13
    scripts: ClassVar = {"expert": WipeExpert, "blind": BlindWiper}
    curved: ClassVar[bool]

    # Each variant draws these.
    drawing: wipe_ink.Drawing
    position: np.ndarray
    rotation: np.ndarray
    hand_start: np.ndarray
    eraser_start: tuple[np.ndarray, np.ndarray]

    def _compose(self, scene: str, tool: Tool) -> None:
        x, y = tool.half_size
        self.felt_half = np.array([x, y, 0.004])
        self.removed = 0.0
        self.mjcf = f"""
          <include file="objects/{scene}.xml"/>
          <asset>
            <texture name="surface" type="2d" builtin="flat" width="{wipe_ink.TEXELS}" height="{wipe_ink.TEXELS}"/>
            <material name="surface" texture="surface"/>
          </asset>
          <worldbody><body name="eraser" childclass="object"><freejoint/>
            <geom type="box" size="{HANDLE_WIDTH / 2} .022 .019" pos="0 0 .002" mass=".04" rgba="{tool.colour}"/>
            <geom class="look" type="box" size="{x} {y} .003" pos="0 0 .024" rgba="{tool.colour}"/>{tool.looks}
            <geom name="felt" type="box" size="{x} {y} .004" pos="0 0 {FELT_DEPTH - 0.004}" mass=".03" conaffinity="0"
                  priority="1" friction="{tool.friction}" solref="{tool.softness} 1" solimp=".6 .97 .003"
                  rgba="{tool.felt_colour}"/>
          </body></worldbody>
          <sensor><contact name="rub" geom1="felt" geom2="surface" reduce="netforce" data="force"/></sensor>"""

    @abstractmethod
    def height(self, xy: np.ndarray) -> np.ndarray:
        """The surface's z above points (..., 2), in its own frame."""

    @abstractmethod
    def normal(self, point: np.ndarray) -> np.ndarray:
        """The surface's outward normal nearest to a point, both in the base frame."""

    def point(self, station: float, aside: float = 0.0) -> np.ndarray:
        """The base-frame point on the surface, `station` metres along the drawing from its middle, and `aside` in x."""
        xy = self.drawing.centre + station * self.drawing.along + (aside, 0.0)
        return self.position + self.rotation @ np.append(xy, self.height(xy))

    def face(self, world: World) -> np.ndarray:
        """The middle of the felt's face."""
        return world.geom_position[self.felt] + self.felt_half[2] * world.geom_rotation[self.felt, 2::3]

    def arrange(self, world: World) -> None:
        world.place("work", self.position, self.rotation)
        world.place("eraser", *((self.hand_start, DOWN) if self.starts_holding else self.eraser_start))
        world.place_hand(self.hand_start, DOWN, HANDLE_WIDTH if self.starts_holding else None)
        self.felt, self.surface = world.model.geom("felt").id, world.model.geom("surface").id
        self.eraser = world.model.body("eraser").id
        self.texture = slice(start := world.model.texture("surface").adr[0], start + 3 * wipe_ink.TEXELS**2)
        self.middle = tuple(self.point(0.0).tolist())
        self.last_centre = self.hand_start.copy()

    def paint(self, world: World) -> None:
        texture = world.texture("surface")
        texture[:] = 255
        wipe_ink.draw(texture.reshape(-1, 3), self.drawing.texels, self.drawing.ink, self.drawing.colour)

    def judge(self, world: World) -> Verdict:
        drawing = self.drawing
        removed = wipe_ink.rub(
            *(drawing.marks, drawing.ink, self.last_centre, self.felt_half, world.geom_position, world.geom_rotation),
            *(self.felt, self.surface, world.readings[-3:]),
        )
        if removed > self.removed:
            wipe_ink.draw(world.texels[self.texture].reshape(-1, 3), drawing.texels, drawing.ink, drawing.colour)
            self.removed = removed
        eraser = self.last_centre.tolist()
        reach = math.dist(eraser, world.tcp_position.tolist())
        reward = self.progress(0.8 * removed / FULL_CREDIT - math.dist(eraser, self.middle) - reach)
        score = 1.0 if removed > FULL_CREDIT else 0.5 if removed > HALF_CREDIT else 0.0
        shortfall = "eraser_not_held" if reach > 2 * FELT_DEPTH else "marks_left" if removed else "nothing_erased"
        return Verdict(score, reward, "", shortfall)

    def state(self, world: World) -> np.ndarray:
        drawing, tcp = self.drawing, world.tcp_position
        remaining = self.point(drawing.stations @ drawing.ink / max(drawing.ink.sum(), 1e-9))
        return np.concatenate(
            (
                self.face(world) - tcp,
                remaining - tcp,
                self.normal(remaining),
                drawing.along,
                (drawing.half_length, self.removed),
            )
        )


class WhiteboardWipe(Wipe):
    """One episode in three starts with the eraser on the table, and one demonstration in two."""

    instruction = "erase the drawing"
    curved = False
    scene, tool = "whiteboard", NORMAL_ERASER
    colours: ClassVar[tuple[str, ...]] = ("black", "blue", "green", "red", "orange")

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self._compose(self.scene, self.tool)
        self.position = rng.uniform((0.52, -0.02, 0.022), (0.55, 0.02, 0.042))
        self.rotation = rotation_matrix(rng.uniform(-1, 1, 3) * (0.06, 0.06, 0.1))
        colour = str(rng.choice(self.colours))
        self.drawing = wipe_ink.Drawing(rng, colour, (0.11, 0.14), 0.04, self.height)
        self.starts_holding = rng.random() < (2 / 3 if held_out else 1 / 2)
        self.eraser_start = (
            rng.uniform((0.33, -0.06, FELT_DEPTH), (0.355, 0.06, FELT_DEPTH)),
            yawed(rng.uniform(-0.3, 0.3)) @ DOWN,
        )
        middle = (0.5, 0.0, 0.16) if self.starts_holding else (0.36, 0.0, 0.15)
        self.hand_start = middle + rng.uniform(-0.02, 0.02, 3)

    def height(self, xy: np.ndarray) -> np.ndarray:
        return np.full(xy.shape[:-1], 0.006)

    def normal(self, point: np.ndarray) -> np.ndarray:
        return self.rotation[:, 2]


class RagWipe(WhiteboardWipe):
    instruction = "wipe the surface with the rag"
    scene, tool = "counter", RAG
    colours = ("brown", "red")


class SpongeWipe(RagWipe):
    instruction = "wipe the surface with the sponge"
    tool = SPONGE


class VaseWipe(Wipe):
    """Demonstrations have purple ink and one eraser. Held out: orange ink (4 in 15), a large eraser (3 in 15)."""

    instruction = "erase the drawing on the vase"
    scripts: ClassVar = {"expert": VaseExpert, "blind": BlindWiper}
    curved = True
    starts_holding = True
    RADIUS = 0.09

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self._compose("vase", LARGE_ERASER if held_out and rng.random() < 3 / 15 else NORMAL_ERASER)
        self.position = rng.uniform((0.49, -0.02, 0.092), (0.53, 0.02, 0.112))
        self.rotation = yawed(rng.uniform(-0.1, 0.1))
        colour = "orange" if held_out and rng.random() < 4 / 15 else "purple"
        self.drawing = wipe_ink.Drawing(rng, colour, (self.RADIUS, self.RADIUS), 0.015, self.height)
        self.hand_start = (0.49, 0.0, 0.3) + rng.uniform(-0.02, 0.02, 3)

    def height(self, xy: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(self.RADIUS**2 - (xy**2).sum(axis=-1), 0.0))

    def normal(self, point: np.ndarray) -> np.ndarray:
        return (point - self.position) / np.linalg.norm(point - self.position)
