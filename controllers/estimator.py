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
# Likewise in two more stages before a controller acts on it. Quick motion shows as a false wrench, which feeds back.
STEADYING = 0.35
FIT_WINDOW = 24  # samples; averaged over this many, noise in the accelerations no longer biases the fit
FIT_NOISE = 0.05  # N·m, of such an average, with what the model cannot hold
# How far each kind of parameter is trusted to lie from its nominal value.
PRIOR_DEVIATIONS = np.array([0.5, *[0.2] * 3, *[0.05] * 6, 0.5, 5.0, 0.5, *[2.0] * len(dynamics.FRICTION_SPEEDS)])
# The rows of a state, after the last sample: the residual, the wrench in tool axes, and those stages. Zeros start one.
RESIDUAL, WRENCH, STEADY, STATE_ROWS = 3, 4, 6, 7


@dataclass(frozen=True, eq=False)
class Estimator:
    parameters: np.ndarray  # (6, dynamics.SIZE)

    @staticmethod
    def fit(free_motions: Sequence[np.ndarray]) -> "Estimator":
        """Ridge regression towards the nominal model, on logs (samples, 3, 6) in which the tool touches nothing.

        A fit to contact would take steady pressing for gravity, and sliding for friction.
        """
        nominal, window = dynamics.nominal_parameters(), np.hanning(FIT_WINDOW + 2)[1:-1]
        rows = np.concatenate([_averaged_rows(np.asarray(log, float), window / window.sum()) for log in free_motions])
        terms, torques = rows[..., :-1].reshape(-1, nominal.size), rows[..., -1].ravel()
        # einsum, unlike BLAS, gives the same bytes on any number of threads.
        scaled = terms * np.tile(PRIOR_DEVIATIONS, 6)
        normal = np.einsum("ni,nj->ij", scaled, scaled) + FIT_NOISE**2 * np.eye(nominal.size)
        misfit = np.einsum("ni,n->i", scaled, torques - np.einsum("ni,i->n", terms, nominal.ravel()))
        return Estimator(nominal + np.linalg.solve(normal, misfit).reshape(6, -1) * PRIOR_DEVIATIONS)

    def wrenches(self, log: np.ndarray) -> np.ndarray:
        """(samples, 3, 6) -> (samples, 6), just as they would have come live."""
        state, wrenches = np.zeros((STATE_ROWS, 6)), np.empty((len(log), 6))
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
    jacobian, wrench_base = np.empty((6, 6)), np.empty(6)
    _, rotation = forward_kinematics(state[0], jacobian)
    damped_solve(jacobian.T.copy(), state[RESIDUAL], np.empty((6, 6)), wrench_base)
    for start in (0, 3):
        put_vec(state[WRENCH], start, apply_transposed(rotation, vec_at(wrench_base, start)))
    for row in range(WRENCH + 1, STATE_ROWS):
        state[row] += (1.0 if first else STEADYING) * (state[row - 1] - state[row])


@jit
def _between(before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The regressor, (6, parameters), and the torques, midway between two samples."""
    middle = (before[:3] + after[:3]) / 2
    return dynamics.regressor(middle[0], middle[1], (after[1] - before[1]) * SAMPLE_HZ).reshape(6, -1), middle[2]


@jit
def _averaged_rows(log: np.ndarray, window: np.ndarray) -> np.ndarray:
    """The regressor with the torques as its last column, under windows that overlap by half."""
    stride = len(window) // 2
    rows = np.zeros((max((len(log) - 1) // stride - 1, 0), 6, 6 * dynamics.SIZE + 1))
    for row in range(len(rows)):
        for offset, weight in enumerate(window):
            terms, torques = _between(log[row * stride + offset], log[row * stride + offset + 1])
            rows[row, :, :-1] += weight * terms
            rows[row, :, -1] += weight * torques
    return rows
