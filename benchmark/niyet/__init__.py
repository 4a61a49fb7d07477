"""A benchmark harness for Turkish intent classification.

The public interface is the names in `__init__.pyi`. Everything under `niyet.*` is internal.
"""

import lazy_loader

from niyet.threads import wait_without_spinning

__version__ = "0.2.0"
# Each name is imported on first use, so that `niyet --help` is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

wait_without_spinning()
