"""Runs a `browser_exec` script as the main module, and keeps our own frames out of its traceback."""

from __future__ import annotations

import linecache
import os
import sys
import traceback
import types
from pathlib import Path

from ._helpers import helpers

_NAME = "<script>"
_LONGEST_TRACEBACK = 8000


def run(stage: Path) -> None:
    source = (stage / "script").read_text(encoding="utf-8").removeprefix("\ufeff")
    linecache.cache[_NAME] = (len(source), None, source.splitlines(keepends=True), _NAME)
    script = types.ModuleType("__main__")
    vars(script).update(helpers(str(stage / "socket")))
    sys.modules["__main__"], sys.argv = script, [_NAME]
    sys.path.insert(1, os.environ["BH_AGENT_WORKSPACE"])
    try:
        exec(compile(source, _NAME, "exec", dont_inherit=True), vars(script))  # noqa: S102
    except SystemExit:
        raise
    except BaseException as raised:  # noqa: BLE001
        (stage / "traceback").write_text(_explain(raised, stage), encoding="utf-8", errors="replace")
        sys.exit(1)


def _explain(raised: BaseException, stage: Path) -> str:
    report = traceback.TracebackException.from_exception(raised)
    link: traceback.TracebackException | None = report
    while link is not None:
        link.stack[:] = [frame for frame in link.stack if not frame.filename.startswith(str(stage))]
        link = link.__cause__ or link.__context__
    text = "".join(report.format())
    half = _LONGEST_TRACEBACK // 2
    return text if len(text) <= _LONGEST_TRACEBACK else f"{text[:half]}…{text[-half:]}"
