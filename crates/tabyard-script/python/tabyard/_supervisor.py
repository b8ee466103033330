"""The parent of a `browser_exec` script. It ends all that the script has started, once the script has ended or
standard input has closed. Being another process, it acts even while the script holds the interpreter's lock.
"""

from __future__ import annotations

import contextlib
import os
import select
import shutil
import signal
import sys
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


def main() -> None:
    stage = Path(__file__).parent.parent
    sys.path[0] = str(stage)
    os.dup2(1, 2)
    _adopt_orphans()
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    script = os.fork()
    if script == 0:
        os.setpgid(0, 0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        from tabyard._runner import run

        return run(stage)

    with contextlib.suppress(OSError):
        os.setpgid(script, script)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(wake)
    while not (ended := os.waitpid(script, os.WNOHANG))[0]:
        if 0 in select.select([0, woken], [], [])[0]:
            # Whoever made the folder may have been killed.
            shutil.rmtree(stage, ignore_errors=True)
            break
        os.read(woken, 4096)
    _end_all(script)
    code = os.waitstatus_to_exitcode(ended[1]) if ended[0] else 1
    os._exit(code if code >= 0 else 128 - code)


def _adopt_orphans() -> None:
    """On Linux, a process that leaves its group and its parent still comes to us."""
    with contextlib.suppress(ImportError, AttributeError):
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _end_all(group: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(group, signal.SIGKILL)
    # Each child's own children become ours as it ends.
    with contextlib.suppress(OSError):
        while children := _children():
            for child in children:
                os.kill(child, signal.SIGKILL)
            for child in children:
                os.waitpid(child, 0)


def _children() -> list[int]:
    found = []
    for status in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            if int((status / "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(status.name))
    return found


if __name__ == "__main__":
    main()
