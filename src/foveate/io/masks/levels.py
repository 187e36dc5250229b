"""What a trimap's levels mean. Unlike `trimap`, this loads no kernels."""

import numpy as np

UNKNOWN = 128


def known_and_unknown(trimap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of what is surely the subject, and of what is in doubt."""
    subject = trimap == 255
    return subject, (trimap > 0) & ~subject
