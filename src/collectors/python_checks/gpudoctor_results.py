"""Writes this process's results beside this file, with the keys of a recording."""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import threading
from collections.abc import Callable, Iterable
from typing import Any

FOLDER = os.path.dirname(os.path.abspath(__file__))

Json = dict[str, Any]

results: Json = {"framework_checks": [], "stream_conflicts": []}
owner = os.getpid()
saving = threading.Lock()


def save() -> None:
    """Call after each change that matters, because the process may be killed."""
    # A forked child has the parent's results, and is not checked.
    if os.getpid() != owner:
        return
    path = os.path.join(FOLDER, str(owner))
    # The folder goes when gpudoctor ends, which a child may outlive.
    with saving, contextlib.suppress(OSError):
        with open(path, "w", encoding="utf-8") as file:
            json.dump({"pid": owner, **results}, file)
        os.replace(path, path + ".json")


def site_of(stack: Iterable[tuple[str, int | None, str]]) -> Json:
    """The stack starts at its innermost frame."""
    frames = [
        # JSON cannot hold the stray bytes of a file's name.
        {"file": file.encode(errors="replace").decode(), "line": line, "function": function}
        for file, line, function in stack
        if not file.startswith(FOLDER)
    ]
    return {"stack": frames}


class Check:
    """What one checker has seen. A checker stops when `active` is false."""

    def __init__(self, checker: str, framework: str) -> None:
        self.active = True
        self.operations = 0
        self.record: Json = {"checker": checker, "framework": framework, "gaps": []}
        os.register_at_fork(after_in_child=self.stop)

    def begin(self, at_exit: Callable[[], None]) -> None:
        self.publish()
        atexit.register(self.finish, at_exit)

    def publish(self) -> None:
        if not any(record is self.record for record in results["framework_checks"]):
            results["framework_checks"].append(self.record)
        self.record["operations"] = self.operations
        save()

    def stop(self) -> None:
        self.active = False

    def add_gap(self, gap: str) -> None:
        """`gap` completes "it could not see ..."."""
        if gap not in self.record["gaps"]:
            self.record["gaps"].append(gap)
            self.publish()

    def give_up(self, error: Exception) -> None:
        self.stop()
        reason = str(error).partition("\n")[0][:200]
        self.add_gap(f"the rest of the program, after {type(error).__name__}: {reason}")

    def finish(self, at_exit: Callable[[], None]) -> None:
        try:
            if self.active:
                at_exit()
        except Exception as error:  # noqa: BLE001 - as after a fault on the device
            self.give_up(error)
        self.stop()
        self.record["finished"] = True
        self.publish()
