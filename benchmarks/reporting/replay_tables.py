"""The tables of the stages of robot replay."""

from __future__ import annotations

import statistics

import numpy as np

from wrenchbench.benchmarks.reporting.publication import Publication
from wrenchbench.benchmarks.reporting.replay_report import pooled
from wrenchbench.benchmarks.reporting.table import Table
from wrenchbench.benchmarks.scoring.replay_scores import TRUE_CONTACT_FORCE


def recovered_wrench(publication: Publication) -> Table | None:
    """Tabulates the errors of the wrench that robot replay recovers, under the profile's own tracker."""
    if publication.stages is None:
        return None
    records = [record for record in publication.stages.replays if record.tracker_scale == 1]
    error = pooled(records, "contact_error")
    true = pooled(records, "true_force")
    rows = [
        ["measure", "RMS"],
        ["true force in contact", f"{true:.2f} N"],
        ["error in contact", f"{error:.2f} N\n{error / true:.0%} of the true force"],
        ["error in free motion", f"{pooled(records, 'free_error'):.2f} N"],
        ["error of the torque", f"{pooled(records, 'torque_error'):.3f} N·m"],
    ]
    note = (
        f"The length of the error at 20 Hz, over {len(records)} replays that the fit has not seen. Contact is a true "
        f"force over {TRUE_CONTACT_FORCE:g} N."
    )
    return Table("Recovered wrench", note, rows)


def tracking_errors(publication: Publication) -> Table | None:
    """Tabulates how the replays' force errors grow with the tracker's errors."""
    if publication.stages is None:
        return None
    records = publication.stages.replays
    rows = [["tracker's errors", "position error", "against the replay", "against the stand-in", "score", "stops"]]
    for scale in sorted({record.tracker_scale for record in records}):
        own = [record for record in records if record.tracker_scale == scale]
        rows.append(
            [
                f"×{scale:g}",
                f"{1e3 * pooled(own, 'tracking_error'):.1f} mm",
                f"{pooled(own, 'contact_error'):.2f} N",
                f"{pooled(own, 'demonstration_error'):.2f} N",
                f"{statistics.fmean(record.score for record in own):.2f}",
                str(sum(record.failure == "force_limit" for record in own)),
            ]
        )
    note = (
        "The same demonstrations under a better and worse tracker. The recovered force in contact is held against the "
        "replay's true force, and against the stand-in's. Errors are RMS, and the score is the replays' own."
    )
    return Table("Force error by tracking error", note, rows)


def novel_views(publication: Publication) -> Table | None:
    """Tabulates how close the novel views come to the true ones, by their distance from the camera."""
    if publication.stages is None:
        return None
    records = sorted(publication.stages.views, key=lambda record: record.distance)
    half = len(records) // 2
    rows = [["viewpoints", "mean distance", "area kept", "novel view", "unmoved frame"]]
    for name, own in (("all", records), ("nearer half", records[:half]), ("further half", records[half:])):
        if own:
            values = [(record.distance, record.kept, record.psnr, record.unmoved_psnr) for record in own]
            distance, kept, psnr, unmoved_psnr = np.mean(values, axis=0)
            rows.append([name, f"{1e3 * distance:.0f} mm", f"{kept:.0%}", f"{psnr:.1f} dB", f"{unmoved_psnr:.1f} dB"])
    note = f"The mean PSNR against the simulator's true view, from {len(records)} viewpoints, at one frame a second."
    return Table("Novel views", note, rows)
