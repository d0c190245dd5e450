"""Reading images, and fitting them to a shape."""

from pathlib import Path

import cv2
import imageio.v3 as iio
import numpy as np

from wrenchbench.common.errors import InputError

IMAGES = (".png", ".jpg", ".jpeg")


def read_image(path: Path) -> np.ndarray:
    """Reads a file as (rows, columns, 3) in RGB."""
    try:
        return iio.imread(path, plugin="pillow", index=0, mode="RGB")
    except OSError as error:
        raise InputError(f"Cannot read {path} as an image: {error}") from error


def crop_and_resize(image: np.ndarray, rows: int, columns: int, border: float = 0.0) -> np.ndarray:
    """The middle of an image, within `border`, cut to the shape's proportions and scaled to it."""
    zoom = min(image.shape[0] / rows, image.shape[1] / columns) * (1 - 2 * border)
    top, left = (round((whole - zoom * part) / 2) for whole, part in zip(image.shape, (rows, columns), strict=False))
    middle = image[top : len(image) - top, left : image.shape[1] - left]
    return cv2.resize(middle, (columns, rows), interpolation=cv2.INTER_AREA)
