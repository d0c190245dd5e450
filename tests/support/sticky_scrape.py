"""A control that `wrenchbench certify` must refuse: a scraping task whose cue is plain friction.

Friction is a slow force, which the admittance turns into motion, so a policy with no force sensor can read it.
"""

from typing import ClassVar

import numpy as np

from wrenchbench.envs.tasks.hidden_force.scrape import FLAKED_OFF, CrustScrape
from wrenchbench.envs.tasks.hidden_force.scrape_scripts import LEAST_PRESS, Scraper

VARNISH_FRICTION = 0.12
GLUE_FRICTION = 0.4


class DragScraper(Scraper):
    """Scrubs where the blade drags."""

    def feel(self, wrenches):
        """Returns the ratio of the drag to the press, scaled to be 0 on varnish and 1 on glue."""
        drag, _, press = wrenches[:, :3].mean(axis=0) @ self.axes
        ratio = abs(drag) / max(press, LEAST_PRESS)
        return np.clip([(ratio - VARNISH_FRICTION) / (GLUE_FRICTION - VARNISH_FRICTION)], 0.0, 1.0)


class StickyScrape(CrustScrape):
    """The spots are smooth and sticky, and the varnish's friction is even."""

    scripts: ClassVar = CrustScrape.scripts | {"expert": DragScraper}

    def arrange(self, world):
        """Leaves out the grains."""
        super().arrange(world)
        for index in range(len(self.spots)):
            world.place(f"spot{index}", FLAKED_OFF)

    def friction_under_blade(self):
        """Returns the glue's friction on a spot that is left, and otherwise the varnish's."""
        left = [station for station, worn in zip(self.spots, self.worn, strict=True) if worn < 1.0]
        on_glue = any(abs(self.station - station) < self.job.spot_length / 2 for station in left)
        return GLUE_FRICTION if on_glue else VARNISH_FRICTION
