"""Start a new kernel of this interpreter for each chapter, and stop them all on request."""

import asyncio
import json
import os
import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from subprocess import DEVNULL, PIPE, Popen

from jupyter_client.connect import KernelConnectionInfo
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_client.provisioning import LocalProvisioner
from jupyter_core.utils import run_sync

# Windows cannot fork, and on macOS the system's libraries do not survive it.
CAN_FORK = sys.platform == "linux"


@contextmanager
def fork_server(environment: Mapping[str, str]) -> Iterator[Popen[str]]:
    command = [sys.executable, "-m", "recourse_book.publishing.fork_server"]
    with Popen(
        command,
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL,
        env=environment,
        text=True,
        start_new_session=True,
    ) as server:
        try:
            yield server
        finally:
            server.kill()


class Forked(LocalProvisioner):
    """A kernel that is the fork server's child, and so is known here only by its process id."""

    server: Popen
    turn = threading.Lock()

    async def launch_kernel(self, cmd: list[str], **options: object) -> KernelConnectionInfo:
        assert self.server.stdout
        with self.turn:
            print(json.dumps(cmd[cmd.index("-f") :]), file=self.server.stdin, flush=True)
            answer = self.server.stdout.readline()
        if not answer:
            raise RuntimeError("the process that starts kernels has ended")
        self.pid = int(answer)
        return self.connection_info

    @property
    def has_process(self) -> bool:
        return self.pid is not None

    async def poll(self) -> int | None:
        """None while the kernel runs. It ends when the server does."""
        runs = self.server.poll() is None and os.path.exists(f"/proc/{self.pid}")
        return None if runs else 0

    async def wait(self) -> None:
        while await self.poll() is None:
            await asyncio.sleep(0.01)
        self.pid = None

    async def send_signal(self, signum: int) -> None:
        if self.pid:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signum)

    async def kill(self, restart: bool = False) -> None:
        await self.send_signal(signal.SIGKILL)


class Kernels:
    """The kernels of one run. `manager` is the class that papermill starts each of them with."""

    def __init__(self, environment: Mapping[str, str], server: Popen[str] | None) -> None:
        self.started: list[LocalProvisioner] = []
        self.stopped = False
        kernels = self

        class Manager(AsyncKernelManager):
            async def start_kernel(self, **options: object) -> None:  # type: ignore[override]
                # With no folders to search, "python3" can only mean this interpreter.
                self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
                kind = Forked if server else LocalProvisioner
                self.provisioner = kind(kernel_spec=self.kernel_spec, parent=self)
                self.provisioner.server = server  # type: ignore[attr-defined]
                await super().start_kernel(
                    **options, stdout=DEVNULL, stderr=DEVNULL, env=dict(environment)
                )
                kernels.started.append(self.provisioner)
                if kernels.stopped:
                    await self.provisioner.kill()

        self.manager = Manager

    def stop(self) -> None:
        self.stopped = True
        for kernel in self.started:
            run_sync(kernel.kill)()
