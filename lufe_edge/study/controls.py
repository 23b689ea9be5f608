"""The controls: stand-ins that have only the form or the effect of privileged features."""

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.learn.selectors import SelectionProblem
from lufe_edge.learn.selectors.greedy import by_student
from lufe_edge.learn.teaching import SoftLabels, StudentRows, Taught

FAKE_PRIVILEGE = ("shuffled", "random", "separable")  # these replace the privileged features
SVM_CONTROLS = ("noise", "unselected")  # these are plain SVMs
# A teacher is credited only beyond both: no teacher, and one that sees only the selected features.
TEACHER_CONTROLS = ("untaught", "self-taught")
CONTROLS = ("none", *FAKE_PRIVILEGE, *SVM_CONTROLS, *TEACHER_CONTROLS)

_SEPARABLE_SPREAD = 0.4  # both as in Serra-Toro et al. 2014
_NOISE_SHARE_OF_RANGE = 0.05


def shuffled(Z: Floats, random: np.random.Generator) -> Floats:
    """Every row gets another row's values."""
    order = random.permutation(len(Z))
    others = np.empty_like(order)
    others[order] = np.roll(order, 1)
    return Z[others]


def separable(labels: Ints | Floats, width: int, random: np.random.Generator) -> Floats:
    """Uniform noise around the class's number or the target, so that each column gives it away."""
    noise = random.uniform(-_SEPARABLE_SPREAD, _SEPARABLE_SPREAD, (len(labels), width))
    return noise + labels[:, None] + 1


def with_noisy_copies(X: Floats, copies: int, random: np.random.Generator) -> Floats:
    """X, followed by copies of it under Gaussian noise."""
    spread = _NOISE_SHARE_OF_RANGE * np.ptp(X, axis=0)
    return np.vstack([X, *(random.normal(X, spread) for _ in range(copies))])


def inherited(rows: StudentRows) -> SoftLabels:
    """With no teacher, a synthetic row has the label of its parent."""
    labels = np.append(rows.labels, rows.labels[rows.synthetic.parents])
    return SoftLabels(np.eye(labels.max() + 1)[labels], rows.shared_weights)


def untaught(problem: SelectionProblem) -> Ints:
    """What chooses the features of a teacher's controls, in place of the selector `taught`."""
    return by_student(problem, inherited)


class Untaught(Taught):
    def _soft_labels(self, rows: StudentRows) -> SoftLabels:
        return inherited(rows)
