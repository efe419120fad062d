"""One's own method, model or action, named by its import path or its file.

It is imported once, and travels with each cell, pickled by value. So every worker runs the text
that the cell is saved under, whatever it has on its disk or has imported before.
"""

import ast
import hashlib
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, lru_cache, partial
from importlib import import_module, invalidate_caches
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from recourse_book.util.user_code import load_code, make_importable

INSTALLED = {"site-packages", "dist-packages", "recourse_book"}  # folders that every worker has
NO_LIBRARY = {"recourse_book", "__main__", *sys.stdlib_module_names}


class Code(NamedTuple):
    """The pickled object, a digest of its source, and the names of the libraries that it uses."""

    pickled: bytes
    digest: str
    libraries: list[str]

    @contextmanager
    def loaded(self) -> Iterator[Any]:
        """The object. Meanwhile the modules that its functions import are there to be imported."""
        value, modules = cloudpickle.loads(self.pickled)
        with _hiding(modules.__contains__):
            sys.modules.update(modules)
            yield value


@contextmanager
def all_loaded(code: Mapping[str, Code]) -> Iterator[dict[str, Any]]:
    """`Code.loaded`, for several at once."""
    with ExitStack() as stack:
        yield {name: stack.enter_context(one.loaded()) for name, one in code.items()}


def read_code(path: str, folder: Path) -> Code:
    """Read a saved model, or `module:name`: in `folder`, the working folder, or as Python would."""
    file = (folder / Path(path).expanduser()).absolute()
    top = re.split("[.:]", file.name)[0]
    with _reading(file):
        if file.is_file() and file.suffix != ".py":
            from recourse_book.models.loading import read_saved

            return _pickle(partial(read_saved, file), file)
        if not top.isidentifier():
            raise ValueError(f"{path!r} is no file, nor an import path such as mine:search.")
        place = _place(top)
        if place is None:
            raise ValueError(
                f"There is no file {top}.py or {file.name}. Put it beside the grid file."
            )
        return _pickle(partial(load_code, file), place, top)


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    """Import from beside it, with no compiled copy, which would miss an edit in the same second."""
    search_path = list(sys.path)
    writes_none = sys.dont_write_bytecode
    make_importable(file.parent)
    sys.dont_write_bytecode = True
    invalidate_caches()
    try:
        yield
    except ValueError:
        raise  # it names its cause already
    except Exception as error:
        raise ValueError(f"{file.name!r} cannot be imported and pickled: {error!r}") from error
    finally:
        sys.path[:] = search_path
        sys.dont_write_bytecode = writes_none


def _place(top: str) -> Path | None:
    """The file or folder of a top-level module."""
    with suppress(ValueError):  # a module without a spec
        spec = PathFinder.find_spec(top) or find_spec(top)
        if spec:
            return Path(next(iter(spec.submodule_search_locations or [str(spec.origin)])))
    return None


def _pickle(read: Callable[[], Any], place: Path, module: str = "") -> Code:
    """Modules beside `place` go by value, unless they are installed: then workers have them."""
    is_installed = not INSTALLED.isdisjoint(place.parts[-2:])
    place_of = cache(_place)

    def is_own(name: str) -> bool:
        top = name.partition(".")[0]
        found = None if is_installed or top in NO_LIBRARY else place_of(top)
        return found is not None and found.parent == place.parent

    texts: dict[str, bytes] = {}
    imported = {module}
    late = {}
    pickled = BytesIO()
    with _hiding(is_own), ExitStack() as registered:
        value = read()
        # Reading one module may import another, so the list is made afresh each time.
        while unread := [name for name in list(sys.modules) if name not in texts and is_own(name)]:
            own = sys.modules[unread[0]]
            cloudpickle.register_pickle_by_value(own)
            registered.callback(cloudpickle.unregister_pickle_by_value, own)
            texts[unread[0]] = Path(own.__file__).read_bytes() if own.__file__ else b""
            nodes = list(ast.walk(ast.parse(texts[unread[0]])))
            imported.update(_imports(nodes, own.__package__))
            # cloudpickle does not follow an import inside a function.
            inner = (n for f in nodes if isinstance(f, ast.FunctionDef) for n in ast.walk(f))
            for wanted in filter(is_own, _imports(inner, own.__package__)):
                with suppress(ModuleNotFoundError):  # it is a name in a module
                    late[wanted] = import_module(wanted)
        _Pickler(pickled, imported).dump((value, late))
    sources = [texts[name] for name in sorted(texts)]
    if not (module and sources):  # a saved model, or an installed module
        sources += [file.read_bytes() for file in sorted(place.rglob("*.py")) or [place]]
    libraries = {name.partition(".")[0] for name in imported if name and not is_own(name)}
    digest = hashlib.sha256(b"\0".join(sources)).hexdigest()
    return Code(pickled.getvalue(), digest, sorted(libraries - NO_LIBRARY))


class _Pickler(cloudpickle.Pickler):
    """Adds to `modules` that of each class that it meets."""

    def __init__(self, file: BytesIO, modules: set[str]) -> None:
        super().__init__(file)
        self.modules = modules

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type):
            self.modules.add(value.__module__)
        # cloudpickle would send a function with `@cache` by its name, which no worker knows.
        if type(value) is type(cache(len)):
            return lru_cache, (value.__wrapped__,)
        return super().reducer_override(value)


def _imports(nodes: Iterable[ast.AST], package: str | None) -> Iterator[str]:
    """All that the import statements among these nodes may mean as a module."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (name for a in node.names for name in (a.name.partition(".")[0], a.name))
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from [base, *(f"{base}.{alias.name}" for alias in node.names)]


@contextmanager
def _hiding(is_hidden: Callable[[str], bool]) -> Iterator[None]:
    """For a while, forget these modules. Afterwards, forget those that took their place."""
    earlier = {name: sys.modules.pop(name) for name in list(sys.modules) if is_hidden(name)}
    try:
        yield
    finally:
        for name in filter(is_hidden, list(sys.modules)):
            del sys.modules[name]
        sys.modules.update(earlier)
