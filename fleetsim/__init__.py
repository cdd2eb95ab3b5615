"""A deterministic space-battle simulator whose ships select their targets by the weights that you write.

`__init__.pyi` lists the public names. Each is imported on first use, so that checking a fleet or watching a replay
never loads the engine.
"""

import lazy_loader

from fleetsim.version import VERSION

__version__ = VERSION
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
