"""Measures the range of every floating-point tensor that an operation of PyTorch writes."""

from __future__ import annotations

import math
import sys
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch  # type: ignore[import-not-found, unused-ignore]
from gpudoctor_backward import keep_backward_in_caller
from gpudoctor_dispatch import Mode, enter_in_all_threads, is_capturing, restore_constants
from gpudoctor_operands import FLOATS, Contents, Operand, is_known, make_unknown, operands_in
from gpudoctor_optimizers import check_steps_whole
from gpudoctor_origins import Operation, Tracer, Use, Value, describe
from gpudoctor_results import Check, results
from gpudoctor_signatures import CHOOSING, STATISTICS, UNSCALING, WAITING, Signature, signature_of
from gpudoctor_stacks import innermost
from gpudoctor_steps import Steps

# More would live long enough to make Python collect all its garbage again and again.
MOST_PENDING = 500
LONGEST_WAIT_S = 1.0
NO_TENSORS = {bool, int, type(None)}


def is_finite_on_host(func: Any, tensor: Any) -> bool:
    """Optimizers read their step counters with item(), which must not wait for the device."""
    is_plain = type(tensor) is torch.Tensor and tensor.is_cpu and tensor.dtype in FLOATS
    return is_plain and tensor.numel() == 1 and math.isfinite(func(tensor))


@dataclass
class Call:
    """An operation that is about to run."""

    signature: Signature
    operation: Operation
    given: dict[str, Any]
    tensors: dict[str, list[Operand]]
    storages: set[Contents]
    reads_weight: bool
    is_download: bool

    def inputs_at(self, index: int) -> list[Value]:
        """For an operation on lists, the inputs of one result."""
        inputs, start = [], 0
        for key, group in self.tensors.items():
            if key not in self.signature.unread:
                inputs.append(self.operation.inputs[start + min(index, len(group) - 1)])
                start += len(group)
        return inputs


class ValueChecker(Mode):
    def __init__(self, check: Check) -> None:
        super().__init__()
        self.check = check
        self.lock = threading.RLock()
        self.steps = Steps()
        self.tracer = Tracer()
        self.resolved_at = time.monotonic()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        args, kwargs = args and restore_constants(func, args), kwargs or {}
        signature = signature_of(func)
        if signature.is_view or not self.check.active:
            return signature.run(*args, **kwargs)
        if signature.leaves:
            result = signature.run(*args, **kwargs)
            written = [args, result] if signature.leaves == "received" else result
            self.guarded(self.forget, written, signature.leaves)
            return result
        call = self.guarded(self.begin, func, signature, args, kwargs)
        result = signature.run(*args, **kwargs)
        if call is not None:
            self.guarded(self.finish, call, result)
        return result

    def guarded(self, step: Any, *arguments: Any) -> Any:
        try:
            with self.lock:
                return step(*arguments)
        except Exception as error:  # noqa: BLE001 - the program must run on
            self.check.give_up(error)
            return None

    def begin(self, func: Any, signature: Signature, args: Any, kwargs: Any) -> Call | None:
        """Measures what the operation may overwrite."""
        name = signature.name
        if name == "local_scalar_dense" and is_finite_on_host(func, args[0]):
            return None
        if is_capturing():
            self.check.add_gap("inside CUDA graphs")
            return None
        given = dict(zip(signature.arguments, args), **kwargs)
        tensors: dict[str, list[Operand]] = {}
        storages = set()
        reads_weight, given_number = False, 0.0
        for key, item in given.items():
            kind = type(item)
            if kind is float:
                if not math.isfinite(item) and key not in ("ord", "p"):
                    given_number = given_number if math.isnan(given_number) else item
            elif kind not in NO_TENSORS and (found := operands_in(item, self.check)):
                tensors[key] = found
                for operand in found:
                    storages.add(operand.contents)
                    reads_weight |= operand.contents.is_weight
        operation = self.steps.operation(name, reads_weight)
        operation.given_number = given_number
        for key, group in tensors.items():
            if key not in signature.unread:
                for operand in group:
                    operation.inputs.append(self.read(operand, operation))
            if key in STATISTICS and key in signature.written:
                group[0].contents.is_weight = True
        is_download = signature.is_use and leaves_device(name, given)
        if signature.is_use and tensors:
            self.note_use(operation, given, tensors, is_download)
        return Call(signature, operation, given, tensors, storages, reads_weight, is_download)

    def finish(self, call: Call, result: Any) -> None:
        signature = call.signature
        for key in signature.written:
            if key in call.tensors:
                # An operation resizes the tensor that it gets as `out`.
                is_out = key in signature.unread
                group = operands_in(call.given[key], self.check) if is_out else call.tensors[key]
                self.write_results(call, group)
        new = [
            each for each in operands_in(result, self.check) if each.contents not in call.storages
        ]
        self.write_results(call, new)
        self.count_operation()

    def write_results(self, call: Call, group: list[Operand]) -> None:
        for index, operand in enumerate(group):
            is_list = call.signature.is_elementwise_list
            inputs = call.inputs_at(index) if is_list else call.operation.inputs
            self.write(operand, call.operation, inputs, call.reads_weight, call.is_download)

    def begin_update(self, optimizer: Any) -> Any:
        """As `begin`, for a whole step of an optimizer."""
        operation = self.steps.operation(f"{type(optimizer).__name__}.step", False)
        operation.phase = "optimizer"
        updates = []
        for group in optimizer.param_groups:
            rate = group.get("lr")
            if isinstance(rate, float) and not math.isfinite(rate):
                operation.given_number = rate
            for tensor in group["params"]:
                if (gradient := tensor.grad) is None:
                    continue
                state = [
                    each for each in optimizer.state.get(tensor, {}).values() if is_known(each)
                ]
                others = [gradient, rate, *state]
                for weight in operands_in(tensor, self.check):
                    operands = weight, *operands_in(others, self.check)
                    updates.append((weight, [self.read(each, operation) for each in operands]))
                # The step changes the state unseen.
                for each in state:
                    make_unknown(each)

        def finish() -> None:
            for weight, inputs in updates:
                self.write(weight, operation, inputs, True, False)
            self.count_operation()

        return finish

    def count_operation(self) -> None:
        self.check.operations += 1
        if len(self.tracer.pending) > MOST_PENDING:
            self.resolve()

    def measure(
        self,
        operand: Operand,
        source: str,
        made: Operation,
        inputs: Sequence[Value],
        reads_weight: bool = False,
    ) -> Value:
        tensor = operand.tensor
        value = Value(tensor.dtype, tensor.shape, source)
        if operand.has_values:
            self.tracer.ranges.measure(tensor, value)
        self.tracer.pending.append((value, made, inputs, reads_weight))
        return value

    def read(self, operand: Operand, operation: Operation) -> Value:
        contents = operand.contents
        if operand.is_whole and contents.whole is not None:
            return contents.whole
        value = self.measure(operand, contents.source, operation, contents.known())
        # A kernel from outside PyTorch may write it again at any time.
        if operand.is_whole and contents.source != "unset":
            contents.whole, contents.parts = value, ()
        return value

    def write(
        self,
        operand: Operand,
        made: Operation,
        inputs: list[Value],
        reads_weight: bool,
        is_download: bool,
    ) -> None:
        most_parts = 8
        contents = operand.contents
        if is_download and inputs:
            # The data may not have arrived yet.
            value = self.merge(tuple(inputs), made)
        else:
            value = self.measure(operand, "operation", made, inputs, reads_weight)
        if operand.is_whole:
            contents.whole, contents.parts = value, ()
            contents.source = "unset"
        else:
            earlier = contents.known()
            if len(earlier) >= most_parts:
                earlier = (self.merge(earlier, made),)
            contents.whole, contents.parts = None, (*earlier, value)
        if contents.is_weight:
            self.tracer.pending.append(Use("weight", [value], made))
        if made.name == "amp_update_scale":
            self.tracer.pending.append(Use("scale", [value], made))

    def merge(self, parts: tuple[Value, ...], operation: Operation) -> Value:
        """One value that has the worst of many."""
        merged = Value(parts[0].dtype, parts[0].shape, "same")
        self.tracer.pending.append((merged, operation, parts, False))
        return merged

    def forget(self, result: Any, source: str) -> None:
        for operand in operands_in(result, self.check):
            contents = operand.contents
            contents.whole, contents.parts = None, contents.known()
            contents.source = source

    def note_use(
        self, operation: Operation, given: Any, tensors: dict[str, list[Operand]], is_download: bool
    ) -> None:
        name, values = operation.name, operation.inputs[:1]
        first = next(iter(tensors.values()))[0]
        waits = name in WAITING
        callers = (code.co_name for code in innermost(operation.stack, 6))
        if name == "ones_like" and "_make_grads" in callers:
            self.steps.begin_backward()
            kind, values = "loss", [self.read(first, operation)]
        elif name == UNSCALING:
            self.tracer.uses_scaler = True
            kind, values = "scaler", operation.inputs[: len(tensors["self"])]
        elif waits or is_download:
            kind = "output"
        elif name in CHOOSING or (name in ("to_copy", "to") and is_integer(given.get("dtype"))):
            kind, waits = "choice", name in ("multinomial", "binary_cross_entropy")
        elif name == "isnan" or (name == "eq" and given.get("other") is first.tensor):
            kind = "test"
        else:
            return
        self.tracer.pending.append(Use(kind, values, operation, first.tensor.requires_grad))
        if waits or time.monotonic() - self.resolved_at > LONGEST_WAIT_S:
            self.resolve()

    def note_output(self, tensor: Any, name: str) -> None:
        for each in operands_in(tensor, self.check) if self.check.active else []:
            operation = self.steps.operation(name, False)
            self.tracer.pending.append(Use("output", [self.read(each, operation)], operation))
            self.resolve()

    def resolve(self) -> None:
        self.tracer.resolve()
        self.resolved_at = time.monotonic()
        if self.tracer.found is not None:
            results["non_finite"] = self.tracer.found
            self.check.stop()
            self.check.publish()
        elif self.tracer.first_read is not results.get("non_finite"):
            results["non_finite"] = self.tracer.first_read
            self.check.publish()

    def at_exit(self) -> None:
        self.check.stop()
        self.resolve()
        # The program has looked for NaN in an array, and then raised an exception.
        tested = self.tracer.last_tested
        if tested and hasattr(sys, "last_value") and self.tracer.found is None:
            results["non_finite"] = describe(*tested)


def is_integer(dtype: Any) -> bool:
    return dtype in (torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)


def leaves_device(name: str, given: Any) -> bool:
    if name == "copy":
        source, target = given.get("src"), getattr(given["self"], "device", None)
    elif name in ("to_copy", "to"):
        source, target = given["self"], given.get("device")
    else:
        return False
    return bool(getattr(source, "is_cuda", False) and target is not None and target.type == "cpu")


def check_before(owner: Any, name: str, use: str, checker: ValueChecker) -> None:
    """Makes a function's first argument count as an output."""
    original = getattr(owner, name)

    def check_and_call(tensor: Any, *arguments: Any, **options: Any) -> Any:
        if not torch._C._functorch.is_functorch_wrapped_tensor(tensor):
            with torch.utils._python_dispatch._disable_current_modes(), torch.no_grad():
                checker.guarded(checker.note_output, tensor, use)
        return original(tensor, *arguments, **options)

    setattr(owner, name, check_and_call)


def start(check: Check) -> None:
    checker = ValueChecker(check)
    # Printing turns all modes off, and torch.save copies a tensor as bytes.
    check_before(torch._tensor_str, "_str", "print", checker)
    check_before(torch.Tensor, "_reduce_ex_internal", "pickle", checker)
    check_steps_whole(checker)
    keep_backward_in_caller(checker)
    enter_in_all_threads(checker)
    check.begin(checker.at_exit)
