"""Sets up a process of vlnviz's own for large libraries and large tensors. A user's program is left alone."""

import atexit
import gc

_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000
_LARGEST_REUSED_BLOCK = 31 * 2**20  # bytes; just under glibc's limit


def tune_process() -> None:
    # The collector would search torch's objects many times while they load, and again at the exit.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # glibc gives large blocks back to the system, and faults them in again for the next batch. Once it has
    # seen a block freed, it keeps those up to that size.
    bytes(_LARGEST_REUSED_BLOCK)
