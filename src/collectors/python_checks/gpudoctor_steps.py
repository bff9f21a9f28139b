"""Knows which module, step and pass of a PyTorch program is running."""

from __future__ import annotations

import functools
import threading
import warnings
import weakref
from types import CodeType
from typing import Any

import torch  # type: ignore[import-not-found, unused-ignore]
from gpudoctor_origins import Operation
from gpudoctor_stacks import Stack, current_stack, innermost

MOST_FORWARD_OPERATIONS = 20_000
# The frames of `operation`, its caller and `guarded`. A backward pass may have only one more.
OWN_FRAMES = 3


class Thread(threading.local):
    def __init__(self) -> None:
        self.modules: list[str] = []  # those that are running


class Steps:
    def __init__(self) -> None:
        self.thread = Thread()
        self.names: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
        self.model_calls = 0
        self.model: weakref.ref[Any] | None = None
        self.training_step = 0
        self.has_ended_step = False
        self.backward_stack: Stack = []
        self.backward_entry: CodeType | None = None  # the function that starts each pass
        # By the number of their autograd node. Each thread numbers its own nodes.
        self.forward: dict[int, Operation] = {}
        self.recomputed: dict[int, Operation] = {}
        warnings.filterwarnings("ignore", r"Using `torch.compile\(module\)` when there are global")
        hooks = torch.nn.modules.module
        hooks.register_module_forward_pre_hook(self.enter_module)
        hooks.register_module_forward_hook(self.leave_module, always_call=True)

    def enter_module(self, module: Any, arguments: Any) -> None:
        if torch.compiler.is_compiling():
            return
        running = self.thread.modules
        if self.model is None or self.model() is None:
            self.model = weakref.ref(module)
        if not running and self.model() is module:
            self.model_calls += 1
        # Under a checkpoint, the forward pass has no gradients to tell it by.
        if not running and module.training and torch._C._current_autograd_node() is None:
            self.begin_step()
        running.append(self.name_of(module))

    def name_of(self, module: Any) -> str:
        try:
            return self.names.get(module) or self.name_parts(module)
        except TypeError:  # a dataclass cannot be a key
            return type(module).__name__

    def name_parts(self, module: Any) -> str:
        for path, part in module.named_modules():
            kind = type(part).__name__
            self.names.setdefault(part, f"{path} ({kind})" if path else kind)
        return self.names[module]

    def begin_step(self) -> None:
        if self.has_ended_step:
            self.training_step += 1
            self.has_ended_step = False

    def leave_module(self, module: Any, arguments: Any, output: Any) -> None:
        if not torch.compiler.is_compiling() and (running := self.thread.modules):
            running.pop()

    def note_caller(self, entry: CodeType) -> None:
        """A checkpoint starts a backward pass within the program's."""
        if torch._C._current_autograd_node() is None:
            self.backward_stack, self.backward_entry = current_stack(0), entry

    def begin_backward(self) -> None:
        self.training_step = max(self.training_step, 1)
        self.has_ended_step = True

    def operation(self, name: str, reads_weight: bool) -> Operation:
        node = torch._C._current_autograd_node()
        stack = current_stack(OWN_FRAMES, None if node is None else self.backward_entry)
        running = self.thread.modules
        phase = "forward" if node is None else "backward"
        if node is None and self.has_ended_step:
            if not torch.is_grad_enabled():
                is_optimizer = any(code.co_name == "step" for code in innermost(stack, 10))
                phase = "optimizer" if is_optimizer and not running else phase
            elif reads_weight:
                self.begin_step()
        step = self.training_step or self.model_calls
        made = Operation(
            name, stack, phase, running[-1] if running else "", step, self.training_step != 0
        )
        if node is None:
            remember(self.forward, made)
            return made
        # The pass has the same callers throughout, and in PyTorch's own thread it has none.
        made.backward_stack = self.backward_stack
        made.stack = stack + self.backward_stack
        if not isinstance(node, torch.autograd.function.BackwardCFunction):
            made.forward = self.forward_of(node)
        if torch.is_grad_enabled():
            remember(self.recomputed, made)
        return made

    def forward_of(self, node: Any) -> Operation | None:
        number = node._sequence_nr()
        for operations in self.recomputed, self.forward:
            known = operations.get(number)
            if known is not None and is_gradient_of(node.name(), known.name):
                return known
        return None


@functools.cache
def is_gradient_of(node: str, operation: str) -> bool:
    return node.rpartition("::")[2].lower().startswith(operation.replace("_", ""))


def remember(operations: dict[int, Operation], operation: Operation) -> None:
    """Autograd has just made the node of this operation, if it has one."""
    operations.setdefault(torch._C._autograd._get_sequence_nr() - 1, operation)
    if len(operations) > MOST_FORWARD_OPERATIONS:
        for number in list(operations)[: MOST_FORWARD_OPERATIONS // 2]:
            del operations[number]
