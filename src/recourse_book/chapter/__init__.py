"""The notebooks' front door: all that a chapter needs besides the public names.

The names are those of __init__.pyi, and each loads on first use. `lazy_loader` would do this, but
only for names from within this folder.
"""

import ast
from importlib import import_module
from pathlib import Path

_stub = ast.parse(Path(__file__).with_suffix(".pyi").read_bytes())
_MODULES = {name.name: line.module for line in _stub.body for name in line.names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"{__name__} has no {name!r}. The API page lists its names.")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
