"""Find anomalies in fixed-camera video.

The public names are listed in `__init__.pyi` and imported on first use, so that the command line
and plugin discovery start without NumPy, OpenCV or numba.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.1.0"
