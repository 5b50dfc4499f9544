"""Makes Wine's clock tick 64 times a second, as Windows's does.

As it starts, Dask waits to read the same time five times running, which under Wine never happens.
"""

import time

_fine_time = time.time
time.time = lambda: int(_fine_time() * 64) / 64
