"""`recourse-book`. Each command imports what it needs, so that help and typos answer at once."""

import argparse
import signal
import sys
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from recourse_book.publishing import BuildError


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    args = _parser().parse_args(argv)
    # A build that is told to stop cleans up as it does after Ctrl-C.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return args.run(args) or 0
    except (BuildError, ValueError, OSError, ImportError) as error:
        print(f"recourse-book: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("recourse-book: interrupted.", file=sys.stderr)
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="recourse-book", description="Run and publish the book Algorithmic Recourse."
    )
    parser.add_argument("--version", action="version", version=version("recourse-book"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    build = commands.add_parser("build", help="run the chapters and compile the site")
    build.set_defaults(run=_build)
    _add_parameters(build)
    build.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="CHAPTER",
        help="run this chapter, and leave the others out of the site; may be repeated",
    )
    build.add_argument(
        "--out", type=Path, default=Path("_build"), metavar="DIR", help="default: _build"
    )
    build.add_argument("--offline", action="store_true", help="download no data set")
    build.add_argument(
        "--text", action="store_true", help="run the text chapter's models afresh; downloads them"
    )
    build.add_argument(
        "--pdf", action="store_true", help="also print the site as html/book.pdf, with Chromium"
    )
    build.add_argument(
        "--jobs", type=int, metavar="N", help="chapters at once (default: one a core, at most 8)"
    )

    advise = commands.add_parser("advise", help="write decisions and letters for a file")
    advise.set_defaults(run=_advise)
    advise.add_argument("file", type=Path, metavar="FILE", help="the applicants")
    _add_parameters(advise)
    advise.add_argument(
        "--out", type=Path, default=Path("advice"), metavar="DIR", help="default: advice"
    )

    init = commands.add_parser("init", help="write an editable copy of the book")
    init.set_defaults(run=_init)
    init.add_argument("folder", type=Path, metavar="DIR")
    init.add_argument("--student", action="store_true", help="leave out solutions and hidden tests")

    repository = commands.add_parser(
        "repository", help="set the address that the source, Colab and Binder buttons use"
    )
    repository.set_defaults(run=_repository)
    repository.add_argument("url", metavar="URL", help="https://github.com/OWNER/NAME")

    sweep = commands.add_parser("sweep", help="run the experiment over a grid of settings")
    sweep.set_defaults(run=_sweep)
    sweep.add_argument("grid", type=Path, metavar="GRID.yml", help="the settings to cross")
    sweep.add_argument(
        "--out", type=Path, metavar="DIR", help="default: _build/sweeps/ and the grid's name"
    )
    where = sweep.add_mutually_exclusive_group()
    where.add_argument("--jobs", type=int, metavar="N", help="cells at once (default: one a core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    return parser


def _add_parameters(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter in every chapter that has it; may be repeated",
    )
    command.add_argument(
        "-f",
        "--parameters-file",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="read parameters from a YAML file; a later file wins, and -p wins over all",
    )


def _given(args: argparse.Namespace) -> dict[str, str]:
    """The parameters of `-f` and `-p`, as text."""
    from recourse_book.publishing.parameters import read_file

    in_files = [pair for path in args.parameters_file for pair in read_file(path).items()]
    return dict([*in_files, *args.parameter])


def _build(args: argparse.Namespace) -> None:
    from recourse_book.publishing.build import build
    from recourse_book.publishing.source import Book

    build(
        Book.find(),
        args.out,
        _given(args),
        only=args.only,
        offline=args.offline,
        text=args.text,
        pdf=args.pdf,
        jobs=args.jobs,
    )


def _advise(args: argparse.Namespace) -> None:
    from recourse_book.publishing.parameters import assign, declared
    from recourse_book.publishing.source import Book

    # One file of parameters serves the book too, so those of other chapters are let through.
    pages = Book.find(here=False).chapters
    chapters = {name: declared(name, page) for name, page in pages.items()}
    defaults = {name: parameter.default for name, parameter in chapters["advise"].items()}
    parameters = defaults | assign(_given(args), chapters)["advise"]
    from recourse_book.publishing.advise import advise

    advise(args.file, args.out, parameters)


def _init(args: argparse.Namespace) -> None:
    from recourse_book.publishing.source import Book

    Book.find().copy_to(args.folder, student=args.student)
    print(f"The book is in {args.folder}. Run `recourse-book build` there.")


def _repository(args: argparse.Namespace) -> None:
    from recourse_book.publishing.repository import set_address

    set_address(Path.cwd(), args.url)
    print("The address is in _config.yml and in each notebook. Commit them, and push.")


def _sweep(args: argparse.Namespace) -> int:
    from recourse_book.sweep.grid import read_grid

    grid = read_grid(args.grid)

    from recourse_book.sweep.runner import run_sweep

    folder = args.out or Path("_build", "sweeps", args.grid.stem)
    sweep = run_sweep(grid, folder, jobs=args.jobs, scheduler=args.scheduler, notify=print)
    errors = Counter(sweep.table["error"].dropna())
    print(
        f"{sweep.computed:,} computed, {sweep.reused:,} reused, {errors.total():,} failed. "
        f"The table is {sweep.path}. Beside it are pooled.csv, paired.csv and applicants.csv, "
        "and for a paper table.tex, paired.tex, figure.pdf and run.json."
    )
    for error, count in errors.items():
        print(f"recourse-book: {count:,} failed with {error}", file=sys.stderr)
    if errors:
        print("The table's error column says which. A new run tries them again.", file=sys.stderr)
    return 1 if errors else 0
