"""Find anomalies in fixed-camera video.

The public names are listed in `__init__.pyi` and imported on first use, so that the command line
and plugin discovery start without NumPy, OpenCV or numba.
"""

import os

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.1.0"

if "NUMBA_CACHE_DIR" not in os.environ and not os.access(__path__[0], os.W_OK):
    from vadframe.places import move_kernel_cache

    move_kernel_cache()
