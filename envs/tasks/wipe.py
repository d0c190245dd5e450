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
from wrenchbench.envs.tasks.bodies import Z_AXIS
from wrenchbench.envs.tasks.wipe_scripts import BlindWiper, VaseExpert, WipeExpert

HANDLE_WIDTH = 0.024  # m
FELT_DEPTH = 0.035  # m, from the middle of the handle, where the TCP holds it, to the felt's face
FELT_HALF_THICKNESS = 0.004  # m
FULL_CREDIT = 0.9  # of the ink
HALF_CREDIT = 0.5
RUB_FORCE = slice(-3, None)  # in `world.readings`: the force between the felt and the surface, which is the last sensor


class Tool(NamedTuple):
    """A handle over a soft pad, which is called the felt whatever it is made of.

    Attributes:
        half_size: The felt's half sizes along the tool's x and y, in metres.
        colour: The handle's colour, as MJCF writes RGBA.
        felt_colour: The felt's colour, in the same form.
        friction: The felt's coefficient.
        softness: The time constant of the felt's contact, in seconds.
        extra_geoms: More MJCF geoms, about the middle of the handle.
    """

    half_size: tuple[float, float]
    colour: str = ".85 .7 .15 1"
    felt_colour: str = ".15 .15 .18 1"
    friction: float = 0.3
    softness: float = 0.02
    extra_geoms: str = ""


NORMAL_ERASER = Tool(half_size=(0.02, 0.026))
LARGE_ERASER = Tool(half_size=(0.027, 0.036))
SPONGE = Tool(
    half_size=(0.022, 0.032),
    colour=".98 .88 .2 1",
    felt_colour=".1 .45 .25 1",
    friction=0.6,
    softness=0.035,
    # Its body is solid, or a fall would drive its very soft pad through the counter's top.
    extra_geoms='<geom class="look" contype="2" type="box" size=".022 .032 .006" pos="0 0 .021" rgba=".98 .88 .2 1"/>',
)
RAG = Tool(
    half_size=(0.028, 0.034),
    colour=".3 .5 .85 1",
    felt_colour=".3 .5 .85 1",
    friction=0.5,
    softness=0.025,
    extra_geoms="""<replicate count="5" euler="0 0 72">
      <geom class="look" type="ellipsoid" size=".027 .013 .008" pos=".018 .004 .023" euler="0 -20 15"
            rgba=".4 .6 .9 1"/>
    </replicate>""",
)


class Wipe(Task):
    """The score is for the share of the ink that has been rubbed off. Each variant draws the episode's attributes.

    Attributes:
        curved: Whether the surface's shape is plain to see, so that the expert may follow it before it has touched it.
        drawing: The ink on the surface.
        position: The origin of the surface's frame, (3,).
        rotation: The rotation of that frame, (3, 3).
        hand_start: Where the TCP starts, (3,).
        eraser_start: The position and the rotation of the eraser, where it starts on the table.
        removed: The share of the ink that is gone.
    """

    max_steps = 200
    state_size = 13
    scripts: ClassVar = {"expert": WipeExpert, "blind": BlindWiper}
    curved: ClassVar[bool]

    drawing: wipe_ink.Drawing
    position: np.ndarray
    rotation: np.ndarray
    hand_start: np.ndarray
    eraser_start: tuple[np.ndarray, np.ndarray]

    def _compose(self, scene: str, tool: Tool) -> None:
        """Puts the tool beside a scene from assets/objects, which has the body "work" and the geom "surface"."""
        x, y = tool.half_size
        self.felt_half_size = np.array([x, y, FELT_HALF_THICKNESS])
        self.removed = 0.0
        self.mjcf = f"""
          <include file="objects/{scene}.xml"/>
          <asset>
            <texture name="surface" type="2d" builtin="flat" width="{wipe_ink.TEXELS}" height="{wipe_ink.TEXELS}"/>
            <material name="surface" texture="surface"/>
          </asset>
          <worldbody><body name="eraser" childclass="object"><freejoint/>
            <geom type="box" size="{HANDLE_WIDTH / 2} .022 .019" pos="0 0 .002" mass=".04" rgba="{tool.colour}"/>
            <geom class="look" type="box" size="{x} {y} .003" pos="0 0 .024" rgba="{tool.colour}"/>{tool.extra_geoms}
            <geom name="felt" type="box" size="{x} {y} {FELT_HALF_THICKNESS}"
                  pos="0 0 {FELT_DEPTH - FELT_HALF_THICKNESS}" mass=".03" conaffinity="0"
                  priority="1" friction="{tool.friction}" solref="{tool.softness} 1" solimp=".6 .97 .003"
                  rgba="{tool.felt_colour}"/>
          </body></worldbody>
          <sensor><contact name="rub" geom1="felt" geom2="surface" reduce="netforce" data="force"/></sensor>"""

    @abstractmethod
    def height(self, xy: np.ndarray) -> np.ndarray:
        """Returns the surface's z, (...,), above points, (..., 2), all in its own frame."""

    @abstractmethod
    def normal(self, point: np.ndarray) -> np.ndarray:
        """Returns the surface's outward unit normal, (3,), nearest to a point, (3,), both in the base frame."""

    def point(self, station: float, aside: float = 0.0) -> np.ndarray:
        """Finds a point on the surface.

        Args:
            station: The distance along the drawing from its middle, in metres.
            aside: The distance from there along the surface's x, in metres.

        Returns:
            The point in the base frame, (3,).
        """
        xy = self.drawing.centre + station * self.drawing.along + (aside, 0.0)
        return self.position + self.rotation @ np.append(xy, self.height(xy))

    def face(self, world: World) -> np.ndarray:
        """Returns the middle of the felt's face, (3,)."""
        return world.geom_position[self.felt] + FELT_HALF_THICKNESS * world.geom_rotation[self.felt, Z_AXIS]

    def arrange(self, world: World) -> None:
        """Places the surface, with the eraser in the hand or on the table."""
        world.place("work", self.position, self.rotation)
        if self.starts_holding:
            world.place("eraser", self.hand_start, DOWN)
            world.place_hand(self.hand_start, DOWN, holding=HANDLE_WIDTH)
        else:
            world.place("eraser", *self.eraser_start)
            world.place_hand(self.hand_start, DOWN)
        self.felt = world.model.geom("felt").id
        self.surface = world.model.geom("surface").id
        self.eraser = world.model.body("eraser").id
        first_texel = world.model.texture("surface").adr[0]
        self.texture = slice(first_texel, first_texel + 3 * wipe_ink.TEXELS**2)  # in `world.texels`
        self.middle = tuple(self.point(0.0).tolist())
        self.felt_centre = self.hand_start.copy()  # `rub` brings this up to date at every step.

    def paint(self, world: World) -> None:
        """Paints the ink that is left onto a white surface."""
        texture = world.texture("surface")
        texture[:] = wipe_ink.WHITE
        wipe_ink.draw(texture.reshape(-1, 3), self.drawing.texels, self.drawing.ink, self.drawing.colour)

    def judge(self, world: World) -> Verdict:
        """Wears the ink under the felt, scores what is gone, and rewards bringing the eraser to the drawing."""
        drawing = self.drawing
        removed = wipe_ink.rub(
            drawing.marks,
            drawing.ink,
            self.felt_centre,
            self.felt_half_size,
            world.geom_position,
            world.geom_rotation,
            self.felt,
            self.surface,
            world.readings[RUB_FORCE],
        )
        if removed > self.removed:
            wipe_ink.draw(world.texels[self.texture].reshape(-1, 3), drawing.texels, drawing.ink, drawing.colour)
            self.removed = removed

        if removed > FULL_CREDIT:
            score = 1.0
        elif removed > HALF_CREDIT:
            score = 0.5
        else:
            score = 0.0

        felt = self.felt_centre.tolist()
        reach = math.dist(felt, world.tcp_position.tolist())
        if reach > 2 * FELT_DEPTH:
            shortfall = "eraser_not_held"
        elif removed > 0.0:
            shortfall = "marks_left"
        else:
            shortfall = "nothing_erased"
        reward = self.progress(0.8 * removed / FULL_CREDIT - math.dist(felt, self.middle) - reach)
        return Verdict(score=score, reward=reward, shortfall=shortfall)

    def state(self, world: World) -> np.ndarray:
        """Returns the felt's face and the middle of the ink that is left, from the TCP, and then the drawing's shape.

        That is the normal at the ink, the drawing's direction and half length, and the share that is gone.
        """
        drawing = self.drawing
        tcp = world.tcp_position
        mean_station = drawing.stations @ drawing.ink / max(drawing.ink.sum(), 1e-9)
        remaining = self.point(mean_station)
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
    """The board is slightly tilted.

    One held-out episode in three starts with the eraser on the table, and one demonstration in two.
    """

    instruction = "erase the drawing"
    curved = False
    scene = "whiteboard"
    tool = NORMAL_ERASER
    colours: ClassVar[tuple[str, ...]] = ("black", "blue", "green", "red", "orange")
    HALF_SIZE = (0.11, 0.14)  # m
    HALF_THICKNESS = 0.006  # m
    MAX_TILTS = (0.06, 0.06, 0.1)  # rad, about x, y and z

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self._compose(self.scene, self.tool)
        self.position = rng.uniform(low=(0.52, -0.02, 0.022), high=(0.55, 0.02, 0.042))
        self.rotation = rotation_matrix(rng.uniform(-1, 1, size=3) * self.MAX_TILTS)
        colour = str(rng.choice(self.colours))
        self.drawing = wipe_ink.Drawing(rng, colour, half_size=self.HALF_SIZE, spread=0.04, height=self.height)
        self.starts_holding = rng.random() < (2 / 3 if held_out else 1 / 2)
        eraser_position = rng.uniform(low=(0.33, -0.06, FELT_DEPTH), high=(0.355, 0.06, FELT_DEPTH))
        eraser_rotation = yawed(rng.uniform(-0.3, 0.3)) @ DOWN
        self.eraser_start = (eraser_position, eraser_rotation)
        usual_start = (0.5, 0.0, 0.16) if self.starts_holding else (0.36, 0.0, 0.15)
        self.hand_start = usual_start + rng.uniform(-0.02, 0.02, size=3)

    def height(self, xy: np.ndarray) -> np.ndarray:
        """Returns the height of the board's top, which is the same everywhere."""
        return np.full(xy.shape[:-1], self.HALF_THICKNESS)

    def normal(self, point: np.ndarray) -> np.ndarray:
        """Returns the board's z axis."""
        return self.rotation[:, 2]


class RagWipe(WhiteboardWipe):
    """A rag, which is softer and grips more than an eraser, wipes a stain off a counter."""

    instruction = "wipe the surface with the rag"
    scene = "counter"
    tool = RAG
    colours = ("brown", "red")


class SpongeWipe(RagWipe):
    """A sponge, which is softer still, takes the place of the rag."""

    instruction = "wipe the surface with the sponge"
    tool = SPONGE


class VaseWipe(Wipe):
    """The surface is a sphere. Demonstrations have purple ink and one eraser.

    Held-out episodes also have orange ink (4 in 15) and a large eraser (3 in 15).
    """

    instruction = "erase the drawing on the vase"
    scripts: ClassVar = {"expert": VaseExpert, "blind": BlindWiper}
    curved = True
    starts_holding = True
    RADIUS = 0.09  # m

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        tool = LARGE_ERASER if held_out and rng.random() < 3 / 15 else NORMAL_ERASER
        self._compose("vase", tool)
        self.position = rng.uniform(low=(0.49, -0.02, 0.092), high=(0.53, 0.02, 0.112))
        self.rotation = yawed(rng.uniform(-0.1, 0.1))
        colour = "orange" if held_out and rng.random() < 4 / 15 else "purple"
        half_size = (self.RADIUS, self.RADIUS)
        self.drawing = wipe_ink.Drawing(rng, colour, half_size=half_size, spread=0.015, height=self.height)
        self.hand_start = (0.49, 0.0, 0.3) + rng.uniform(-0.02, 0.02, size=3)

    def height(self, xy: np.ndarray) -> np.ndarray:
        """Returns the height of the sphere's upper half, and zero beyond it."""
        return np.sqrt(np.maximum(self.RADIUS**2 - (xy**2).sum(axis=-1), 0.0))

    def normal(self, point: np.ndarray) -> np.ndarray:
        """Returns the direction from the sphere's centre."""
        outward = point - self.position
        return outward / np.linalg.norm(outward)
