"""The wrench on the tool from joint torque: what the arm's own dynamics do not explain, through the Jacobian.

A sample is (3, 6): angles, speeds and measured torques, at 120 Hz. Nothing else is ever read.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrenchbench.common.jit import jit
from wrenchbench.controllers import dynamics
from wrenchbench.controllers.arm import damped_solve, forward_kinematics
from wrenchbench.controllers.command import SAMPLE_HZ
from wrenchbench.controllers.frames import apply_transposed, put_vec, vec_at

SMOOTHING = 0.35  # the share of each new residual that is taken in
# The share taken in by each of two more stages, before a controller acts on the wrench. Without them, quick motion
# shows as a false wrench, which feeds back.
STEADYING = 0.35
FIT_WINDOW = 24  # samples; averaged over this many, noise in the accelerations no longer biases the fit
FIT_NOISE = 0.05  # N·m, of such an average, with what the model cannot hold
# How far each of a link's parameters is trusted to lie from its nominal value.
PRIOR_DEVIATIONS = np.concatenate(
    (
        [0.5],  # mass
        np.full(3, 0.2),  # mass × centre
        np.full(6, 0.05),  # inertia
        [0.5],  # rotor inertia
        [5.0],  # viscous friction
        [0.5],  # offset
        np.full(len(dynamics.FRICTION_SPEEDS), 2.0),  # Coulomb friction
    )
)

# The rows of an estimator's state, which starts as zeros. The first three are the last sample.
ANGLES = 0
SPEEDS = 1
TORQUES = 2
RESIDUAL = 3  # the joint torques that the dynamics do not explain
WRENCH = 4  # in tool axes
STEADY = 6  # the wrench after both stages of steadying
STATE_ROWS = 7


@dataclass(frozen=True, eq=False)
class Estimator:
    """An arm's fitted dynamics, from which the wrench on its tool is estimated.

    Attributes:
        parameters: (6, dynamics.SIZE), those of each link and its joint.
    """

    parameters: np.ndarray

    @staticmethod
    def fit(free_motions: Sequence[np.ndarray]) -> "Estimator":
        """Fits the dynamics by ridge regression towards the nominal model.

        Args:
            free_motions: Logs, each (samples, 3, 6), in which the tool touches nothing. A fit to contact would take
                steady pressing for gravity, and sliding for friction.

        Returns:
            The fitted estimator.
        """
        nominal = dynamics.nominal_parameters()
        window = np.hanning(FIT_WINDOW + 2)[1:-1]
        rows = np.concatenate([_averaged_rows(np.asarray(log, float), window / window.sum()) for log in free_motions])
        terms = rows[..., :-1].reshape(-1, nominal.size)
        torques = rows[..., -1].ravel()
        # einsum, unlike BLAS, gives the same bytes on any number of threads.
        scaled = terms * np.tile(PRIOR_DEVIATIONS, 6)
        normal = np.einsum("ni,nj->ij", scaled, scaled) + FIT_NOISE**2 * np.eye(nominal.size)
        misfit = np.einsum("ni,n->i", scaled, torques - np.einsum("ni,i->n", terms, nominal.ravel()))
        return Estimator(nominal + np.linalg.solve(normal, misfit).reshape(6, -1) * PRIOR_DEVIATIONS)

    def wrenches(self, log: np.ndarray) -> np.ndarray:
        """Returns the wrenches of a log (samples, 3, 6) as they would have come live, (samples, 6) in tool axes."""
        state = np.zeros((STATE_ROWS, 6))
        wrenches = np.empty((len(log), 6))
        for index, sample in enumerate(np.ascontiguousarray(log, float)):
            estimate(self.parameters, state, sample)
            wrenches[index] = state[WRENCH]
        return wrenches


@jit
def estimate(parameters: np.ndarray, state: np.ndarray, sample: np.ndarray) -> None:
    """Takes in one sample. The pseudoinverse is damped, so a wrench that the joints cannot feel reads as zero."""
    first = not state.any()
    terms, torques = _between(sample if first else state, sample)
    residual = (terms * parameters.ravel()).sum(axis=1) - torques
    state[RESIDUAL] += (1.0 if first else SMOOTHING) * (residual - state[RESIDUAL])
    state[:RESIDUAL] = sample
    jacobian = np.empty((6, 6))
    wrench_base = np.empty(6)
    _, rotation = forward_kinematics(state[ANGLES], jacobian)
    damped_solve(jacobian.T.copy(), state[RESIDUAL], np.empty((6, 6)), wrench_base)
    for start in (0, 3):
        put_vec(state[WRENCH], start, apply_transposed(rotation, vec_at(wrench_base, start)))
    for row in range(WRENCH + 1, STATE_ROWS):
        state[row] += (1.0 if first else STEADYING) * (state[row - 1] - state[row])


@jit
def _between(before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the regressor, (6, parameters), and the torques, midway between two samples."""
    middle = (before[:RESIDUAL] + after[:RESIDUAL]) / 2
    accelerations = (after[SPEEDS] - before[SPEEDS]) * SAMPLE_HZ
    terms = dynamics.regressor(middle[ANGLES], middle[SPEEDS], accelerations)
    return terms.reshape(6, -1), middle[TORQUES]


@jit
def _averaged_rows(log: np.ndarray, window: np.ndarray) -> np.ndarray:
    """Returns the regressor with the torques as its last column, under windows that overlap by half."""
    stride = len(window) // 2
    rows = np.zeros((max((len(log) - 1) // stride - 1, 0), 6, 6 * dynamics.SIZE + 1))
    for row in range(len(rows)):
        for offset, weight in enumerate(window):
            terms, torques = _between(log[row * stride + offset], log[row * stride + offset + 1])
            rows[row, :, :-1] += weight * terms
            rows[row, :, -1] += weight * torques
    return rows
