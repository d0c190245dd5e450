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
MARKER_GREY = 70  # of 255; a pixel whose channels are all darker belongs to a marker
LEAST_CHANGE = 0.04  # of colour, relative to the untouched gel's, that counts as a press
MIN_PRESSES = 5
MAX_DEPTH = 0.005  # m
MAX_CONTACT = 0.45  # of the ball's diameter; the most that a contact's radius is taken to be
TRUSTED_CONTACT = 0.9  # of that radius, within which the gel has the ball's slope
FLAT_STRIDE = 4  # pixels between the samples of the flat gel
RIDGE = 1e-5  # the regularisation of the fit, for each sample
# The colour channels that are multiplied in each term of a cubic.
PRODUCTS = [term for degree in (1, 2, 3) for term in itertools.combinations_with_replacement(range(3), degree)]
# Each pixel's place, down and across, from -1 to 1.
PLACES = np.stack(np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in SHAPE), indexing="ij"), axis=2)
TERMS = len(PRODUCTS) + 6  # the further six are each channel times each coordinate


class GelCalibration(Settings):
    """Maps a change in a gel's colour to the slopes of its surface."""

    format: int = FORMAT
    pixel: tuple[PositiveFloat, PositiveFloat]  # m, down and across, at SHAPE
    weights: Annotated[list[tuple[float, float]], Field(min_length=TERMS, max_length=TERMS)]

    @staticmethod
    def load(path: Path) -> "GelCalibration":
        """Reads a calibration. It raises `InputError` if the file is damaged or of another format."""
        return parse_versioned(GelCalibration, path.read_bytes(), FORMAT, path)

    def save(self, path: Path) -> None:
        """Writes the calibration as JSON. A file that is there already is set aside."""
        with superseding(path.parent) as scratch:
            (scratch / path.name).write_text(self.model_dump_json(), encoding="utf-8")

    def depth(self, image: np.ndarray, untouched: np.ndarray) -> np.ndarray:
        """Returns the indentation at `SHAPE`, in metres, from two results of `cleaned`.

        The gel's rim is taken as untouched.
        """
        rises = _terms(image / untouched - 1) @ np.array(self.weights, np.float32)
        laplacian = sum(np.gradient(rises[..., axis], axis=axis) / self.pixel[axis] for axis in range(2))
        rows, columns = SHAPE
        pixel_height, pixel_width = self.pixel
        down = _second_difference_eigenvalues(rows, pixel_height)
        across = _second_difference_eigenvalues(columns, pixel_width)
        depth = fft.idstn(fft.dstn(laplacian, type=1) / (down[:, None] + across), type=1)
        return depth.clip(0, MAX_DEPTH).astype(np.float32)


def cleaned(frame: np.ndarray, border: float) -> np.ndarray:
    """Cuts the share `border` off each side of a frame, scales it to `SHAPE`, and paints out the markers."""
    image = crop_and_resize(frame, *SHAPE, border)
    markers = cv2.dilate((image.max(axis=2) < MARKER_GREY).astype(np.uint8), np.ones((3, 3), np.uint8))
    return cv2.inpaint(image, markers, inpaintRadius=1, flags=cv2.INPAINT_NS).clip(1).astype(np.float32)


def calibrate(
    untouched: np.ndarray, presses: Mapping[str, np.ndarray], ball: float, view: tuple[float, float], border: float
) -> GelCalibration:
    """Fits a gel's calibration to pictures of a ball that is pressed into it.

    Args:
        untouched: An RGB frame in which nothing touches the gel.
        presses: Frames with the ball in different places, each by its name for messages.
        ball: The ball's diameter, in metres.
        view: The height and width of the gel that a frame shows without its border, in metres.
        border: The share of each side that is cut off.

    Returns:
        The calibration.

    Raises:
        InputError: If a size is not in metres, the presses are too few, or a frame shows none.
    """
    if not 0.001 <= ball <= 0.02 or not all(0.005 <= side <= 0.1 for side in view):
        raise InputError(
            "The ball's diameter is from 0.001 to 0.02, and the view's sides from 0.005 to 0.1, in metres."
        )
    if len(presses) < MIN_PRESSES:
        raise InputError(f"{len(presses)} presses are too few: {MIN_PRESSES} in different places are the least.")
    pixel = np.divide(view, SHAPE)
    background = cleaned(untouched, border)
    terms = []
    slopes = []
    for name, frame in presses.items():
        change = cleaned(frame, border) / background - 1
        colour_change = np.linalg.norm(change - change.mean(axis=2, keepdims=True), axis=2)
        strength = cv2.GaussianBlur(colour_change, ksize=(0, 0), sigmaX=1.0)
        if strength.max() < LEAST_CHANGE:
            raise InputError(f"{name} shows no press.")
        centre, _ = cv2.minEnclosingCircle(np.argwhere(strength > strength.max() / 2).astype(np.float32))
        offsets = (np.moveaxis(np.indices(SHAPE), 0, 2) - centre) * pixel
        distance = np.linalg.norm(offsets, axis=2)
        # The gel is steepest where it parts from the ball.
        rings = (distance / pixel.max()).astype(int).ravel()
        profile = np.bincount(rings, strength.ravel()) / np.bincount(rings).clip(1)
        contact = min(profile.argmax() * pixel.max(), MAX_CONTACT * ball)
        on_ball = distance < TRUSTED_CONTACT * contact
        flat = (distance > ball) & (np.indices(SHAPE) % FLAT_STRIDE == 0).all(axis=0)
        terms += [_terms(change)[on_ball], _terms(change)[flat]]
        slopes += [-offsets[on_ball] / np.sqrt(ball**2 / 4 - distance[on_ball, None] ** 2), np.zeros((flat.sum(), 2))]
    given = np.concatenate(terms).astype(float)
    wanted = np.concatenate(slopes)
    weights = np.linalg.solve(given.T @ given + RIDGE * len(given) * np.eye(TERMS), given.T @ wanted)
    return GelCalibration(pixel=tuple(pixel), weights=weights.tolist())


def _second_difference_eigenvalues(count: int, spacing: float) -> np.ndarray:
    """Returns the eigenvalues for `count` points between ends held at zero, in the sine transform's order."""
    return (2 * np.cos(np.pi * np.arange(1, count + 1) / (count + 1)) - 2) / spacing**2


def _terms(change: np.ndarray) -> np.ndarray:
    """Returns each pixel's terms of a cubic in the change of colour, whose linear part varies over the gel."""
    products = np.stack([np.prod([change[..., channel] for channel in term], axis=0) for term in PRODUCTS], axis=2)
    return np.concatenate((products, (change[..., None] * PLACES[:, :, None]).reshape(*SHAPE, 6)), axis=2)
