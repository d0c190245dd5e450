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
MIN_CORNERS = 6
MAX_REPROJECTION_ERROR = 2.0  # pixels
MAX_SQUARE = 0.5  # m; a larger side is in the wrong unit


class Board(Settings):
    """Describes a printed ChArUco board.

    The task frame is the board's: from its top left corner as printed, x right, y down, and z into the paper.
    """

    columns: int = Field(ge=3, le=100)  # of squares
    rows: int = Field(ge=3, le=100)
    square: PositiveFloat  # m, a side
    marker: PositiveFloat  # m, a side
    dictionary: str = "DICT_4X4_50"
    legacy: bool = False  # the pattern of OpenCV before 4.6

    @model_validator(mode="after")
    def _check(self) -> "Board":
        check_choice("dictionary", self.dictionary.upper(), DICTIONARIES)
        if self.square > MAX_SQUARE:
            raise ValueError(f"square is {self.square:g}: it must be in metres, and looks like millimetres")
        if self.marker >= self.square:
            raise ValueError("marker must be smaller than square")
        return self

    def pattern(self) -> cv2.aruco.CharucoBoard:
        """Returns the board as OpenCV describes it."""
        markers = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, self.dictionary.upper()))
        board = cv2.aruco.CharucoBoard((self.columns, self.rows), self.square, self.marker, markers)
        board.setLegacyPattern(self.legacy)
        return board

    def locate(self, image: np.ndarray, lens: Lens, name: str = "The image") -> np.ndarray:
        """Finds the board in an image.

        Args:
            image: A picture of the board, (height, width, 3).
            lens: The calibration of the camera that took it.
            name: What to call the image in a message.

        Returns:
            The board's pose in the camera's frame, (4, 4), in metres.

        Raises:
            InputError: If too little of the board is seen, or the image does not fit the lens.
        """
        if problem := lens.problem_with(image):
            raise InputError(f"{name} {problem}.")
        pattern = self.pattern()
        corners, ids, _, marker_ids = cv2.aruco.CharucoDetector(pattern).detectBoard(image)
        if ids is None or len(ids) < MIN_CORNERS or pattern.checkCharucoCornersCollinear(ids):
            marker_count = 0 if marker_ids is None else len(marker_ids)
            corner_count = 0 if ids is None else len(ids)
            raise InputError(
                f"{name} shows {marker_count} markers and {corner_count} corners of the board, and {MIN_CORNERS} "
                "corners off one line are needed. Check the board's dictionary, columns, rows and legacy."
            )
        points, pixels = pattern.matchImagePoints(corners, ids)  # type: ignore[call-overload]
        matrix, distortion = lens.arrays()
        _, turn, position = cv2.solvePnP(points, pixels, matrix, distortion)
        projected, _ = cv2.projectPoints(points, turn, position, matrix, distortion)
        misses = projected.reshape(-1, 2) - pixels.reshape(-1, 2)
        if (error := np.sqrt((misses**2).sum(axis=1).mean())) > MAX_REPROJECTION_ERROR:
            raise InputError(f"{name} misses any flat board by {error:.1f} pixels. Check the camera's calibration.")
        rotation, _ = cv2.Rodrigues(turn)
        return np.vstack((np.column_stack((rotation, position)), (0.0, 0.0, 0.0, 1.0)))


class Sighting(Settings):
    """Names a picture of the board, and describes the camera that took it."""

    image: str  # relative to the calibration file
    camera: Lens
    board: Board


class Calibration(Settings):
    """Ties a tracker's camera to the robot. The board's pose in the camera's frame is given, or found in an image."""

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
        """Returns the camera's pose in the base frame, (4, 4). `folder` is that of the calibration file."""
        if self.sighting is None:
            return np.array(self.base_from_board) @ np.linalg.inv(np.array(self.camera_from_board))
        path = folder / Path(self.sighting.image).expanduser()
        found = self.sighting.board.locate(read_image(path), self.sighting.camera, str(path))
        return np.array(self.base_from_board) @ np.linalg.inv(found)
