"""Depth from a GelSight's image: colour to slope, as a pressed ball shows it, and a Poisson solve of the slopes."""

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field, PositiveFloat
from scipy import fft

from wrenchbench.common.errors import InputError
from wrenchbench.common.files import superseding
from wrenchbench.common.images import crop_and_resize
from wrenchbench.common.settings import Settings, parse_versioned

FORMAT = 1
SHAPE = (90, 120)  # at which depth is computed
MARKER_GREY, LEAST_CHANGE = 70, 0.04
MIN_PRESSES, MAX_DEPTH = 5, 0.005
PRODUCTS = [term for degree in (1, 2, 3) for term in itertools.combinations_with_replacement(range(3), degree)]
PLACES = np.stack(np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in SHAPE), indexing="ij"), axis=2)
TERMS = len(PRODUCTS) + 6


class GelCalibration(Settings):
    format: int = FORMAT
    pixel: tuple[PositiveFloat, PositiveFloat]  # m, down and across, at SHAPE
    weights: Annotated[list[tuple[float, float]], Field(min_length=TERMS, max_length=TERMS)]

    @staticmethod
    def load(path: Path) -> "GelCalibration":
        return parse_versioned(GelCalibration, path.read_bytes(), FORMAT, path)

    def save(self, path: Path) -> None:
        with superseding(path.parent) as scratch:
            (scratch / path.name).write_text(self.model_dump_json(), encoding="utf-8")

    def depth(self, image: np.ndarray, untouched: np.ndarray) -> np.ndarray:
        """From two results of `cleaned`, in metres. The rim is taken as untouched."""
        rises = _terms(image / untouched - 1) @ np.array(self.weights, np.float32)
        bend = sum(np.gradient(rises[..., axis], axis=axis) / self.pixel[axis] for axis in range(2))
        down, across = (
            (2 * np.cos(np.pi * np.arange(1, side + 1) / (side + 1)) - 2) / pixel**2
            for side, pixel in zip(SHAPE, self.pixel, strict=True)
        )
        return fft.idstn(fft.dstn(bend, 1) / (down[:, None] + across), 1).clip(0, MAX_DEPTH).astype(np.float32)


def cleaned(frame: np.ndarray, border: float) -> np.ndarray:
    """At SHAPE, with the markers painted out."""
    image = crop_and_resize(frame, *SHAPE, border)
    markers = cv2.dilate((image.max(axis=2) < MARKER_GREY).astype(np.uint8), np.ones((3, 3), np.uint8))
    return cv2.inpaint(image, markers, 1, cv2.INPAINT_NS).clip(1).astype(np.float32)


def calibrate(
    untouched: np.ndarray, presses: Mapping[str, np.ndarray], ball: float, view: tuple[float, float], border: float
) -> GelCalibration:
    """`presses` are frames, by name, of a ball of diameter `ball`. `view` is the height and width that they show."""
    if not 0.001 <= ball <= 0.02 or not all(0.005 <= side <= 0.1 for side in view):
        raise InputError(
            "The ball's diameter is from 0.001 to 0.02, and the view's sides from 0.005 to 0.1, in metres."
        )
    if len(presses) < MIN_PRESSES:
        raise InputError(f"{len(presses)} presses are too few: {MIN_PRESSES} in different places are the least.")
    pixel, background, terms, slopes = np.divide(view, SHAPE), cleaned(untouched, border), [], []
    for name, frame in presses.items():
        change = cleaned(frame, border) / background - 1
        strength = cv2.GaussianBlur(np.linalg.norm(change - change.mean(axis=2, keepdims=True), axis=2), (0, 0), 1.0)
        if strength.max() < LEAST_CHANGE:
            raise InputError(f"{name} shows no press.")
        centre = cv2.minEnclosingCircle(np.argwhere(strength > strength.max() / 2).astype(np.float32))[0]
        offsets = (np.moveaxis(np.indices(SHAPE), 0, 2) - centre) * pixel
        distance = np.linalg.norm(offsets, axis=2)
        # The gel is steepest where it parts from the ball.
        rings = (distance / pixel.max()).astype(int).ravel()
        profile = np.bincount(rings, strength.ravel()) / np.bincount(rings).clip(1)
        contact = min(profile.argmax() * pixel.max(), 0.45 * ball)
        on_ball, flat = distance < 0.9 * contact, (distance > ball) & (np.indices(SHAPE) % 4 == 0).all(axis=0)
        terms += [_terms(change)[on_ball], _terms(change)[flat]]
        slopes += [-offsets[on_ball] / np.sqrt(ball**2 / 4 - distance[on_ball, None] ** 2), np.zeros((flat.sum(), 2))]
    given, wanted = np.concatenate(terms).astype(float), np.concatenate(slopes)
    weights = np.linalg.solve(given.T @ given + 1e-5 * len(given) * np.eye(TERMS), given.T @ wanted)
    return GelCalibration(pixel=tuple(pixel), weights=weights.tolist())


def _terms(change: np.ndarray) -> np.ndarray:
    """A cubic in the change of colour, whose linear part varies over the gel."""
    products = np.stack([np.prod([change[..., channel] for channel in term], axis=0) for term in PRODUCTS], axis=2)
    return np.concatenate((products, (change[..., None] * PLACES[:, :, None]).reshape(*SHAPE, 6)), axis=2)
