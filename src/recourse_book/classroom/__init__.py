"""For a class: the explorer, the interview and the kit for a user study. All run from a file."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
