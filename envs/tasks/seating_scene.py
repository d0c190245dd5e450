"""Builds the scenes of the smooth insertions: a tube or a plug, its bore, and the block around that."""

# These are in metres.
TUBE_RADIUS = 0.008
TUBE_LENGTH = 0.0975  # from the TCP to the round end
PORT_HALF_LENGTH = 0.0089  # to the middles of its bars
PORT_HALF_WIDTH = 0.00415
BLOCK_HALF_WIDTH = 0.05

SLIPPERY = 'conaffinity="0" priority="1" friction=".3" solref=".004 1" solimp=".9 .999 .0004"'
TUBE = f"""
  <geom type="capsule" fromto="0 0 -.02 0 0 .03" size="{TUBE_RADIUS}" mass=".015" rgba=".2 .55 .9 1"/>
  <geom type="capsule" fromto="0 0 .03 0 0 {TUBE_LENGTH - TUBE_RADIUS}" size="{TUBE_RADIUS}" mass=".015" {SLIPPERY}
        rgba=".2 .55 .9 1"/>"""
# The bore is eight rails with 1 mm of clearance, over a bottom. Their round ends are the mouth's lip.
TUBE_BORE = """
  <replicate count="8" euler="0 0 45">
    <geom type="capsule" fromto=".012 0 -.003 .012 0 -.05" size=".003" conaffinity="2" rgba=".06 .06 .06 1"/>
  </replicate>
  <geom type="box" size=".012 .012 .003" pos="0 0 -.053" conaffinity="2" rgba=".06 .06 .06 1"/>"""
PLUG = f"""
  <geom type="box" size=".005 .009 .018" pos="0 0 .006" mass=".02" rgba=".1 .1 .11 1"/>
  <geom type="box" size=".00225 .007 .005" pos="0 0 .029" mass=".005" {SLIPPERY} rgba=".9 .72 .25 1"/>
  <geom class="look" type="capsule" fromto="0 0 -.01 0 -.02 -.05" size=".003" rgba=".1 .1 .11 1"/>"""


def port() -> str:
    """Returns the geoms of the plug's port: two frames of round bars with 0.4 mm of clearance, over a bottom."""
    x = PORT_HALF_LENGTH
    y = PORT_HALF_WIDTH
    geoms = ""
    for z in (-0.0015, -0.005):
        for side in (-1, 1):
            long_bar = f"{-x} {side * y} {z} {x} {side * y} {z}"
            short_bar = f"{side * x} {-y} {z} {side * x} {y} {z}"
            for ends in (long_bar, short_bar):
                geoms += f'<geom type="capsule" fromto="{ends}" size=".0015" conaffinity="2" rgba=".12 .12 .13 1"/>'
    return geoms + '<geom type="box" size=".01 .005 .003" pos="0 0 -.01" conaffinity="2" rgba=".03 .03 .03 1"/>'


def scene(*, peg: str, bore: str, opening: tuple[float, float], top: float, height: float, colour: str) -> str:
    """Puts a bore in a hollow block.

    Args:
        peg: The MJCF geoms of what is held, about the TCP.
        bore: The MJCF geoms of the bore, about its mouth.
        opening: The half sizes of the opening in the block's lid, along x and y, in metres.
        top: The height of the lid above the bore's mouth, in metres.
        height: The block's height, in metres.
        colour: The block's colour, as MJCF writes red, green and blue.

    Returns:
        MJCF sections, with the bodies "block", "bore" and "peg".
    """
    x, y = opening
    outer = BLOCK_HALF_WIDTH
    block = ""
    for side in (-1, 1):
        block += f"""
          <geom type="box" size="{(outer - x) / 2} {outer} .0015" pos="{side * (outer + x) / 2} 0 {top - 0.0015}"/>
          <geom type="box" size="{x} {(outer - y) / 2} .0015" pos="0 {side * (outer + y) / 2} {top - 0.0015}"/>
          <geom type="box" size=".001 {outer} {height / 2}" pos="{side * outer} 0 {top - height / 2}" conaffinity="0"/>
          <geom type="box" size="{outer} .001 {height / 2}" pos="0 {side * outer} {top - height / 2}" conaffinity="0"/>
        """
    return f"""
      <default><default class="block"><geom contype="0" conaffinity="3" rgba="{colour} 1"/></default></default>
      <worldbody>
        <body name="block" mocap="true" childclass="block">{block}
          <geom class="look" type="box" size=".049 .049 .001" pos="0 0 {top - height + 0.002}" rgba=".06 .06 .06 1"/>
        </body>
        <body name="bore" mocap="true" childclass="fixture">{bore}</body>
        <body name="peg" childclass="object"><freejoint/>{peg}</body>
      </worldbody>"""
