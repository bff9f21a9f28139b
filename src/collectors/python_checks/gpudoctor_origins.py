"""Follows each infinity and NaN from the operation that made it to where it does harm.

An operation only queues the measurement of its results on the device. `Tracer.resolve` reads many
measurements at once, and then goes through the operations in their order.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch  # type: ignore[import-not-found, unused-ignore]
from gpudoctor_ranges import Ranges
from gpudoctor_results import Json
from gpudoctor_stacks import Stack, innermost, site_of_stack

# A scaler that has gone below 1 and still skips will never find a scale.
MOST_SKIPS = 8


@dataclass(eq=False)
class Operation:
    name: str
    stack: Stack
    phase: str
    module: str
    step: int
    trains: bool  # the steps are those of training, and not calls of the model
    given_number: float = 0.0  # an infinity or NaN among its arguments that are no tensors
    forward: Operation | None = None  # the one whose gradient it computes
    backward_stack: Stack = field(default_factory=list)
    inputs: list[Value] = field(default_factory=list)


@dataclass(eq=False)
class Value:
    """A tensor's contents at one moment. `resolve` fills in the members from `least` on."""

    dtype: Any
    shape: Any
    source: str  # "operation", "same" as its worst input, or where else it came from
    least: float = 0.0
    most: float = 0.0
    origin: Origin | None = None  # of the infinity or NaN that it holds
    through_weights: bool = False

    @property
    def is_nan(self) -> bool:
        return math.isnan(self.least) or math.isnan(self.most)

    @property
    def is_single(self) -> bool:
        return bool(math.prod(self.shape) == 1)

    @property
    def is_finite(self) -> bool:
        return math.isfinite(self.least) and math.isfinite(self.most)

    def as_json(self) -> Json:
        described: Json = {"type": type_name(self.dtype), "shape": list(self.shape)}
        if not self.is_finite:
            described["masked"] = not self.is_nan
        elif 0 not in self.shape:
            described |= {"least": self.least, "most": self.most}
        return described


@dataclass(eq=False)
class Origin:
    number: int
    operation: Operation
    inputs: Sequence[Value]
    result: Value
    is_mask: bool  # the program seems to have put the value there on purpose
    losses: int = 0  # how many it has reached


# A value, the operation that made or first read it, its inputs, and whether one is a weight.
Measurement = tuple[Value, Operation, Sequence[Value], bool]


@dataclass
class Use:
    """A value is used where an infinity or NaN would do harm."""

    kind: str
    values: list[Value]
    operation: Operation
    has_gradient: bool = False


def type_name(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


class Tracer:
    def __init__(self) -> None:
        self.pending: list[Measurement | Use] = []
        self.ranges = Ranges()
        self.found: Json | None = None
        self.first_read: Json | None = None  # a value that the program read, and may have expected
        self.origins = 0
        self.uses_scaler = False
        self.skips = 0
        self.skipped_for: Origin | None = None
        self.last_tested: tuple[Origin, Use] | None = None

    def resolve(self) -> None:
        pending, self.pending = self.pending, []
        self.ranges.read()
        for item in pending:
            if isinstance(item, tuple):
                self.find_origin(*item)
            elif self.found is None:
                self.judge(item)

    def find_origin(
        self, value: Value, operation: Operation, inputs: Sequence[Value], reads_weight: bool
    ) -> None:
        if value.source == "same" and inputs:
            worst = max(inputs, key=lambda each: (each.is_nan, not each.is_finite))
            value.least, value.most = worst.least, worst.most
        if value.is_finite:
            return
        bad = [each for each in inputs if not each.is_finite]
        # An infinity from elsewhere may be harmless beside the input that is NaN.
        carriers = [each for each in bad if each.is_nan] or bad
        origins = [each.origin for each in carriers if each.origin]
        origin = min(origins, key=lambda each: (each.is_mask, each.number), default=None)
        if origin is None or (origin.is_mask and goes_beyond_mask(value, operation, carriers)):
            self.origins += 1
            is_mask = origin is None and looks_like_mask(value, operation)
            # Outside attention, minus infinity that came with the data was no mask.
            if origin and is_from_data(origin) and value.is_nan and not is_softmax(operation):
                value.origin = replace(origin, is_mask=False)
            else:
                value.origin = Origin(self.origins, operation, inputs, value, is_mask)
        else:
            value.origin = origin
        value.through_weights = reads_weight or any(each.through_weights for each in carriers)

    def judge(self, use: Use) -> None:
        if use.kind == "scale":
            self.judge_scale(use)
            return
        for value in use.values:
            origin = value.origin
            if origin is None:
                continue
            origin.losses += use.kind == "loss"
            if use.kind == "scaler":
                self.skipped_for = self.skipped_for or origin
            elif use.kind == "test" and not value.is_single:
                self.last_tested = self.last_tested if origin.is_mask else (origin, use)
            elif not self.does_harm(value, origin, use.kind) or is_only_kept(value, origin, use):
                continue
            elif value.is_single and use.kind in ("output", "test") and is_metric(value, use):
                self.note_read(value, origin, use)
            else:
                self.found = describe(origin, use)
                return

    def note_read(self, value: Value, origin: Origin, use: Use) -> None:
        """Keeps the first, but a NaN before minus infinity, which is more often meant."""
        known = self.first_read
        if known is None or (known["read_infinity"] and value.is_nan):
            self.first_read = describe(origin, replace(use, kind="read"))
            self.first_read["read_infinity"] = not value.is_nan

    def does_harm(self, value: Value, origin: Origin, kind: str) -> bool:
        if kind == "weight":
            # A weight may hold a mask, or be filled with NaN until it is loaded.
            return not origin.is_mask or (value.is_nan and origin.result is not value)
        # A scaler expects gradients to overflow, and programs print the norm of such a step.
        is_scaled = self.uses_scaler or origin.result.dtype == torch.float16
        if origin.operation.phase == "backward" and is_scaled:
            # A gradient that reaches one loss after another was not skipped.
            return origin.losses > 1 and not self.uses_scaler
        if kind == "loss":
            # A program's own scaler may overflow as it scales the loss.
            return not (origin.result is value and origin.operation.name == "mul" and is_scaled)
        # The rank that made a value knows whether it matters.
        if origin.is_mask or origin.result.source == "received":
            return False
        if kind == "choice":
            return value.is_nan
        # Minus infinity is the log of 0, and a NaN from the data is a missing value.
        is_missing = origin.result.source != "operation" and not value.through_weights
        return not is_missing and (value.is_nan or value.most == math.inf or value.is_single)

    def judge_scale(self, use: Use) -> None:
        origin, self.skipped_for = self.skipped_for, None
        self.skips = self.skips + 1 if origin else 0
        if origin and self.skips >= MOST_SKIPS and use.values[0].most < 1:
            self.found = describe(origin, Use("scaler", [], use.operation))


def is_metric(value: Value, use: Use) -> bool:
    """A score such as precision is 0 / 0 for a class that does not occur, and its log is -inf."""
    if value.most == -math.inf:
        return True
    return value.is_nan and not value.through_weights and not use.has_gradient


def is_only_kept(value: Value, origin: Origin, use: Use) -> bool:
    """copy.copy pickles a tensor too, and a checkpoint may hold a score for each class."""
    if use.operation.name != "pickle":
        return False
    is_copied = any(code.co_filename == copy.__file__ for code in innermost(use.operation.stack, 6))
    return is_copied or (origin.operation.name == "div" and not value.through_weights)


def is_softmax(operation: Operation) -> bool:
    return any(word in operation.name for word in ("softmax", "attention", "logsumexp"))


def is_from_data(origin: Origin) -> bool:
    return origin.result.source == "data" and math.prod(origin.result.shape) > 1


def looks_like_mask(value: Value, operation: Operation) -> bool:
    if value.source == "operation":
        given = operation.given_number
        return math.isnan(given) or (math.isinf(given) and not value.is_nan)
    is_constant = value.is_single and operation.name == "lift_fresh"
    return is_constant or (not value.is_nan and value.most < math.inf)


def goes_beyond_mask(value: Value, operation: Operation, masked: list[Value]) -> bool:
    """Whether an operation on a mask did more than pass it on."""
    if value.source == "same" or any(each.is_nan for each in masked):
        return False
    if value.is_nan:
        return True
    overflows = operation.name == "exp" and all(each.most < math.inf for each in masked)
    is_loss = "loss" in operation.name or operation.name == "kl_div"
    return value.source == "operation" and (overflows or is_loss)


def describe(origin: Origin, use: Use) -> Json:
    made, result = origin.operation, origin.result
    is_made = result.source == "operation"
    shown = (made.forward or made) if is_made else made
    phase = "backward-code" if made.phase == "backward" and shown is made else made.phase
    # Data is loaded before its step begins.
    timed = made if is_made else use.operation
    found: Json = {
        "framework": "PyTorch",
        "source": "constant" if origin.is_mask and not is_from_data(origin) else result.source,
        "operation": shown.name,
        "value": "nan" if result.is_nan else "inf" if result.most == math.inf else "-inf",
        "type": type_name(result.dtype),
        "phase": phase if is_made else "forward",
        "module": shown.module,
        "inputs": [each.as_json() for each in (origin.inputs if shown is made else shown.inputs)],
        "site": site_of_stack(shown.stack),
        "reached": "output" if use.kind == "choice" else use.kind,
        "reached_site": site_of_stack(use.operation.stack),
    }
    if math.isinf(made.given_number) and result.is_nan:
        found["inputs"].append({"type": "float", "shape": [], "masked": True})
    if is_made and made.backward_stack:
        found["backward_site"] = site_of_stack(made.backward_stack)
    if timed.step:
        found["step"] = timed.step
        found["step_counts"] = "training steps" if timed.trains else "calls of the model"
    return found
