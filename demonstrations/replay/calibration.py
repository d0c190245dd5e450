"""The calibration file, and the ChArUco board that ties the camera to the robot."""

from pathlib import Path

import cv2
import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.common.images import read_image
from wrenchbench.common.settings import Settings
from wrenchbench.demonstrations.transforms import Lens, Transform

DICTIONARIES = sorted({name.upper(): name for name in dir(cv2.aruco) if name.startswith("DICT_")})
MIN_CORNERS, MAX_REPROJECTION_ERROR = 6, 2.0  # pixels


class Board(Settings):
    """The task frame is the board's: from its top left corner as printed, x right, y down, and z into the paper."""

    columns: int = Field(ge=3, le=100)  # of squares
    rows: int = Field(ge=3, le=100)
    square: PositiveFloat  # m, a side
    marker: PositiveFloat
    dictionary: str = "DICT_4X4_50"
    legacy: bool = False  # the pattern of OpenCV before 4.6

    @model_validator(mode="after")
    def _check(self) -> "Board":
        check_choice("dictionary", self.dictionary.upper(), DICTIONARIES)
        if self.square > 0.5:
            raise ValueError(f"square is {self.square:g}: it must be in metres, and looks like millimetres")
        if self.marker >= self.square:
            raise ValueError("marker must be smaller than square")
        return self

    def pattern(self) -> cv2.aruco.CharucoBoard:
        markers = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, self.dictionary.upper()))
        board = cv2.aruco.CharucoBoard((self.columns, self.rows), self.square, self.marker, markers)
        board.setLegacyPattern(self.legacy)
        return board

    def locate(self, image: np.ndarray, lens: Lens, name: str = "The image") -> np.ndarray:
        """The board's pose in the camera's frame."""
        if problem := lens.problem_with(image):
            raise InputError(f"{name} {problem}.")
        pattern = self.pattern()
        corners, ids, _, marker_ids = cv2.aruco.CharucoDetector(pattern).detectBoard(image)
        if ids is None or len(ids) < MIN_CORNERS or pattern.checkCharucoCornersCollinear(ids):
            found = [0 if some is None else len(some) for some in (marker_ids, ids)]
            raise InputError(
                f"{name} shows {found[0]} markers and {found[1]} corners of the board, and {MIN_CORNERS} corners off "
                "one line are needed. Check the board's dictionary, columns, rows and legacy."
            )
        points, pixels = pattern.matchImagePoints(corners, ids)  # type: ignore[call-overload]
        _, turn, position = cv2.solvePnP(points, pixels, *lens.arrays())
        misses = cv2.projectPoints(points, turn, position, *lens.arrays())[0].reshape(-1, 2) - pixels.reshape(-1, 2)
        if (error := np.sqrt((misses**2).sum(axis=1).mean())) > MAX_REPROJECTION_ERROR:
            raise InputError(f"{name} misses any flat board by {error:.1f} pixels. Check the camera's calibration.")
        return np.vstack((np.column_stack((cv2.Rodrigues(turn)[0], position)), (0.0, 0.0, 0.0, 1.0)))


class Sighting(Settings):
    image: str  # relative to the calibration file
    camera: Lens
    board: Board


class Calibration(Settings):
    """The board's pose in the camera's frame is given, or is found in an image."""

    fps: PositiveFloat | None = None
    sighting: Sighting | None = None
    camera_from_board: Transform | None = None
    base_from_board: Transform
    tool_from_tcp: Transform

    @model_validator(mode="after")
    def _check(self) -> "Calibration":
        if (self.sighting is None) == (self.camera_from_board is None):
            raise ValueError("give either sighting or camera_from_board")
        return self

    def base_from_camera(self, folder: Path) -> np.ndarray:
        if self.sighting is None:
            return np.array(self.base_from_board) @ np.linalg.inv(np.array(self.camera_from_board))
        path = folder / Path(self.sighting.image).expanduser()
        found = self.sighting.board.locate(read_image(path), self.sighting.camera, str(path))
        return np.array(self.base_from_board) @ np.linalg.inv(found)
