"""A setting of the allocator, for arithmetic on many short-lived arrays."""

import numpy as np


def reuse_large_blocks() -> None:
    """Once a block this large has been freed, glibc reuses memory for arrays of up to its size.

    Until then it maps each afresh, which takes as long as the arithmetic.
    """
    np.empty(24_000_000, np.uint8)
