"""Turns on JAX's own check for NaN, and reads the exception that it raises."""

from __future__ import annotations

import atexit
import os
import re
import sys
import traceback

import jax  # type: ignore[import-not-found, unused-ignore]
from gpudoctor_results import Check, Json, results, site_of


def site_in(error: BaseException) -> Json:
    frames = reversed(traceback.extract_tb(error.__traceback__))
    return site_of((frame.filename, frame.lineno, frame.name) for frame in frames)


def origin_of(error: BaseException) -> Json | None:
    named = re.search(r"invalid value \(nan\) encountered in (?:jit\()?([\w<>]+)", str(error))
    if not isinstance(error, FloatingPointError) or not named:
        return None
    origin: Json = {"framework": "JAX", "source": "operation", "value": "nan", "phase": "forward"}
    origin |= {"operation": named[1], "site": site_in(error)}
    # For a gradient, JAX attaches the stack of the forward operation.
    cause = error.__cause__
    if cause is not None and type(cause).__name__ == "JaxStackTraceBeforeTransformation":
        origin |= {"phase": "backward", "site": site_in(cause), "backward_site": origin["site"]}
    return origin


def read_last_error() -> None:
    error = getattr(sys, "last_value", None)
    if error is not None and (origin := origin_of(error)):
        results.setdefault("non_finite", origin)


def start(check: Check) -> None:
    is_rerun = "jax" in os.environ["GPUDOCTOR_PYTHON_CHECKS"].split(",")
    if is_rerun:
        jax.config.update("jax_debug_nans", True)
    bridge = sys.modules["jax._src.xla_bridge"]

    def at_exit() -> None:
        # Some libraries import JAX only to see whether it is there.
        if not bridge.backends_are_initialized():
            return
        if not is_rerun:
            check.add_gap("JAX's operations, which take a rerun")
        check.finish(read_last_error)

    atexit.register(at_exit)
