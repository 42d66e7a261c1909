"""Python runs this in each process that a test starts, where it takes a third off the time to import torch.

The garbage collector would search the libraries' objects many times while they load, and again at the exit.
"""

import atexit
import gc

gc.set_threshold(100_000)
atexit.register(gc.freeze)
