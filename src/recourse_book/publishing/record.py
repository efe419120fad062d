"""What `run.json` says of a run's inputs, so that it can be told from another."""

import hashlib
import platform
import sys
import sysconfig
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recourse_book.data.settings import NAMED_MODELS, Settings

if TYPE_CHECKING:
    from recourse_book.models.classifier import Classifier

RECORDED = ("recourse-book", "torch", "numpy", "pandas", "scipy", "scikit-learn", "jupyter-book")
OF_MODELS = ("lightgbm", "xgboost", "catboost", "interpret", "optbinning")


def checksum(path: Path) -> str:
    """A file's SHA-256."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def identify(settings: Settings, model: "Classifier") -> dict[str, Any]:
    """The table and the model."""
    own = {"name": model.name, "cutoff": float(model.to_score(model.cutoff))}
    if settings.model not in NAMED_MODELS and (file := Path(settings.model).expanduser()).is_file():
        own["checksum"] = checksum(file)
    return {"data": {"name": model.data.name, "checksum": model.data.checksum}, "model": own}


def own_modules() -> dict[str, str]:
    """The checksum of each module that has been imported from outside Python and its packages."""
    found = {}
    standard_library = sysconfig.get_path("stdlib")
    for name, module in sorted(sys.modules.copy().items()):
        # `getattr` would wake a module that loads on use.
        file = Path(getattr(module, "__dict__", {}).get("__file__") or "")
        is_ours = name.partition(".")[0] in ("recourse_book", "__main__", "__mp_main__")
        is_installed = {"site-packages", "dist-packages"} & set(file.parts)
        is_pythons = file.is_relative_to(standard_library)
        if not (is_ours or is_installed or is_pythons) and file.is_file():
            found[name] = checksum(file)
    return found


def versions() -> dict[str, str]:
    """Those of Python, of what computes the results, and of any library that a model brought."""
    brought = {name: sys.modules[name].__version__ for name in OF_MODELS if name in sys.modules}
    return {"python": platform.python_version(), **{n: version(n) for n in RECORDED}, **brought}
