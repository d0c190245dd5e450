"""The self-contained HTML report."""

import base64
import json
from functools import partial
from pathlib import Path

import jinja2
from tqdm import tqdm

from wrenchbench.benchmarks import charts
from wrenchbench.benchmarks.config import Suite
from wrenchbench.benchmarks.evaluation import Entries
from wrenchbench.benchmarks.results import Results
from wrenchbench.benchmarks.video import film
from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.demonstrations.files import replacing
from wrenchbench.envs.executor import spread


def write_report(results: Results, suite: Suite, entries: Entries, path: Path, workers: int | None) -> None:
    """Each row's video is its first episode, whatever came of it."""
    jobs = [
        partial(film, entries[row.method, row.task], row.task, row.split, row.records[0].seed) for row in results.rows
    ]
    films = list(tqdm(spread(jobs, workers), "filming", len(jobs), leave=False, unit="video"))
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    pages.filters["base64"] = lambda data: base64.b64encode(data).decode()
    page = pages.get_template("report.html").render(
        results=results,
        suite=suite,
        charts=charts,
        films=list(zip(results.rows, films, strict=True)),
        action_hz=ACTION_HZ,
        provenance=json.dumps(results.provenance, indent=2),
    )
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")
