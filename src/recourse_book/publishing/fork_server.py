"""A process that imports the large libraries once, and forks a new kernel for each chapter.

It runs no chapter's code itself, so nothing that one chapter does can reach another. It reads a
kernel's arguments as a line of JSON, and answers with a line that holds the kernel's process id.
"""

import gc
import json
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module

# Importing these takes longer than most chapters run.
LIBRARIES = (
    "torch",
    "pandas",
    "seaborn",
    "sklearn.ensemble",
    "recourse_book.chapter.case",
    "ipykernel.debugger",
)


def serve() -> None:
    # A user's file must not stand in for a library. Each kernel puts the folder back.
    sys.path[:] = [folder for folder in sys.path if folder != os.getcwd()]
    from ipykernel.kernelapp import IPKernelApp

    gc.disable()
    for name in LIBRARIES:
        with suppress(ImportError):  # the chapter that needs it will say so
            import_module(name)
    gc.freeze()
    gc.enable()

    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # a kernel that ends leaves no zombie
    server = os.getpid()
    for line in sys.stdin:
        kernel = os.fork()
        if kernel == 0:
            _leave_server()
            IPKernelApp.launch_instance(json.loads(line), parent_handle=server)
            return
        os.setpgid(kernel, kernel)  # so that whatever it starts is stopped with it
        print(kernel, flush=True)


def _leave_server() -> None:
    """Give up the server's two pipes, and its way with children."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with open(os.devnull, "r+") as nowhere:
        os.dup2(nowhere.fileno(), sys.stdin.fileno())
        os.dup2(nowhere.fileno(), sys.stdout.fileno())


if __name__ == "__main__":
    serve()
