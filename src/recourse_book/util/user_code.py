"""The one loader of users' code: an action, a model or a method, named as `module:name`."""

import pkgutil
import sys
from pathlib import Path
from typing import Any


def load_code(path: str | Path) -> Any:
    """What `module:name` names. The module may have a folder before it, and end in `.py`."""
    file = Path(path).expanduser()
    if not file.name.startswith("recourse_book."):
        make_importable(file.parent)
    try:
        return pkgutil.resolve_name(file.name.replace(".py:", ":"))
    except Exception as error:  # importing a module runs it, so anything may go wrong
        raise ValueError(
            f"{file.name!r} cannot be imported: {error!r}. Write it as module:name, and put the "
            f"module in {file.parent.absolute()} or on PYTHONPATH."
        ) from error


def make_importable(folder: Path) -> None:
    """Put it and the working folder on the path. They stay, as code may import more when called."""
    sys.path[:] = dict.fromkeys([str(folder.absolute()), str(Path.cwd()), *sys.path])
