"""The scenes of the scraping tasks: a varnished surface, spots of gritty glue on it, and a scraper with a sprung blade.

The *lane* is the marked stretch of the surface that may have glue on it. A *station* is a place on the lane: the level
distance from its middle in metres, which rises in the direction of the work.
"""

import math
from functools import cache
from typing import NamedTuple

MOST_SPOTS = 2
GRAIN_RADIUS = 0.0008  # m
GRAIN_SLOPE = 0.4  # the steepest that the edge climbs or falls between two grains
GRAIN_RISE = 0.0001  # m above the varnish
RIM_RISES = (-0.00015, 0.0)  # m, of the outermost grains, so that the blade meets no step that would jolt the arm
# In a harder contact the solver makes a sliding edge skip, even on smooth varnish.
CONTACT = 'solref=".005 1" solimp=".9 .9 .001"'


class Job(NamedTuple):
    """What sets one scraping task apart from another. Lengths are in metres.

    Attributes:
        work: The file in assets/objects that has the body "work", and the materials "varnish", "tape" and "grip".
        middle: Where the lane's middle usually is, in the base frame.
        heading: The usual direction of the work, in radians from the base's x axis.
        curvature: Of the lane, in 1/m. It is an arch if this is positive.
        half_length: Of the lane.
        half_width: Of the lane, and so of a spot of glue.
        spot_length: Along the lane.
        pitch: The distance between two grains of the glue.
        margin: How far beyond each end of a spot the varnish may be scuffed.
        handle_width: Between the fingers.
        reach: From the TCP down to the edge, when nothing presses on it.
        spring: The stiffness with which the blade slides into the handle, in N/m.
        blade_looks: MJCF geoms about the edge, in tool axes.
    """

    work: str
    middle: tuple[float, float, float]
    heading: float
    curvature: float
    half_length: float
    half_width: float
    spot_length: float
    pitch: float
    margin: float
    handle_width: float
    reach: float
    spring: float
    blade_looks: str

    def height(self, station: float) -> float:
        """Returns how far the surface at a station lies above the lane's middle, in metres."""
        sine = self._sine(station)
        return -sine * station / (1 + math.sqrt(1 - sine**2))

    def tilt(self, station: float) -> float:
        """Returns the angle by which the surface falls at a station, in radians."""
        return math.asin(self._sine(station))

    def _sine(self, station: float) -> float:
        return min(max(self.curvature * station, -1.0), 1.0)


SHELF = Job(
    work="shelf",
    middle=(0.5, 0.0, 0.05),
    heading=math.radians(90),
    curvature=0.0,
    half_length=0.095,
    half_width=0.026,
    spot_length=0.02,
    pitch=0.0018,
    margin=0.02,
    handle_width=0.024,
    reach=0.066,
    spring=1000.0,
    blade_looks="""<geom type="box" size=".0034 .007 .017" pos="0 0 -.04" rgba=".86 .88 .92 1"/>
      <geom type="box" size=".0035 .023 .013" pos="0 0 -.013" rgba=".86 .88 .92 1"/>""",
)
KEG = Job(
    work="keg",
    middle=(0.47, 0.0, 0.33),
    heading=math.radians(140),
    curvature=1 / 0.16,
    half_length=0.08,
    half_width=0.022,
    spot_length=0.016,
    pitch=0.0013,
    margin=0.017,
    handle_width=0.028,
    reach=0.06,
    spring=1300.0,
    blade_looks="""<frame euler="0 0 -50">
        <geom type="box" size=".0039 .005 .016" pos="0 0 -.038" rgba=".86 .88 .92 1"/>
        <geom type="box" size=".005 .012 .012" pos="0 0 -.0165" euler="45 0 0" rgba=".86 .88 .92 1"/>
      </frame>""",
)


def edge_radius(job: Job) -> float:
    """Returns the radius of the blade's edge, in metres, at which it meets the grains at `GRAIN_SLOPE`."""
    return job.pitch / 2 / GRAIN_SLOPE - GRAIN_RADIUS


@cache
def scene(job: Job) -> str:
    """Returns a job's MJCF.

    The blade's edge is slightly cambered, so one ball stands for the point at which it touches. The blade slides into
    the handle on the joint "spring". Only the ball bends sideways, and no camera sees it.
    """
    radius = edge_radius(job)
    spots = "".join(f'<body name="spot{index}" mocap="true">{_spot(job)}</body>' for index in range(MOST_SPOTS))
    return f"""
      <include file="objects/{job.work}.xml"/>
      <worldbody>
        {spots}
        <body name="scraper" childclass="look"><freejoint/>
          <geom class="object" type="box" size="{job.handle_width / 2} .012 .018" mass=".02" material="grip"/>
          <body name="blade" pos="0 0 {job.reach}">
            <joint name="spring" type="slide" axis="0 0 -1" stiffness="{job.spring}" damping="6"/>
            <inertial pos="0 0 -.01" mass=".005" diaginertia="1e-6 1e-6 1e-6"/>
            {job.blade_looks}
            <body name="edge">
              <joint type="slide" axis="1 0 0" stiffness="12000" damping="8"/>
              <joint type="slide" axis="0 1 0" stiffness="12000" damping="8"/>
              <geom name="edge" contype="2" group="3" size="{radius}" pos="0 0 {-radius}" mass=".02" priority="1"
                    {CONTACT} rgba=".86 .88 .92 1"/>
            </body>
          </body>
        </body>
      </worldbody>"""


def _spot(job: Job) -> str:
    """Returns the geoms of a spot of glue: grains that lie across the lane, and a film that only a cutaway shows."""
    count = round(job.spot_length / job.pitch)
    geoms = [
        f"""<geom class="look" group="3" type="ellipsoid" size="{0.6 * job.spot_length} {job.half_width} .001"
              rgba="1 .8 .15 1"/>"""
    ]
    for index in range(count):
        x = (index - (count - 1) / 2) * job.pitch
        from_rim = min(index, count - 1 - index)
        rise = RIM_RISES[from_rim] if from_rim < len(RIM_RISES) else GRAIN_RISE
        z = job.height(x) + rise - GRAIN_RADIUS
        geoms.append(
            f"""<geom group="3" contype="0" conaffinity="2" type="capsule" size="{GRAIN_RADIUS}" priority="2" {CONTACT}
                  fromto="{x} {-job.half_width} {z} {x} {job.half_width} {z}" rgba="1 .65 .1 1"/>"""
        )
    return "".join(geoms)
