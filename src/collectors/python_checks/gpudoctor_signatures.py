"""Says what an operation of PyTorch reads and writes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch  # type: ignore[import-not-found, unused-ignore]

# Batch normalisation writes these, though its schema does not say so.
STATISTICS = {"running_mean", "running_var"}
# These leave their result unset.
UNSET = ("empty", "new_empty", "empty_like", "empty_strided", "new_empty_strided", "resize")
# These use no values.
IGNORED = ("detach", "record_stream", "set", "pin_memory", "is_pinned")
# These do not read their first argument.
OVERWRITING = ("copy", "fill", "zero", "uniform", "normal", "random", "bernoulli", "exponential")
# These turn NaN into a wrong choice, or into an assertion that loses what is still on the device.
CHOOSING = ("argmax", "argmin", "topk", "multinomial", "binary_cross_entropy")
COPYING = ("copy", "to_copy", "to")
WAITING = ("local_scalar_dense", "item")
UNSCALING = "amp_foreach_non_finite_check_and_unscale"
# Only these may use a value where an infinity or NaN does harm.
USING = (*CHOOSING, *COPYING, *WAITING, UNSCALING, "ones_like", "isnan", "eq")


@dataclass
class Signature:
    run: Any
    name: str
    arguments: list[str]
    written: set[str]
    unread: set[str]
    is_view: bool
    is_use: bool
    is_elementwise_list: bool
    leaves: str  # "unset" or "received", if nothing can be said of what it writes


# By id, because hashing an operation is slow. An entry holds it, so that the id stays unique.
signatures: dict[int, tuple[Signature, Any]] = {}


def signature_of(func: Any) -> Signature:
    known = signatures.get(id(func))
    if known is None:
        known = signatures[id(func)] = read_signature(func), func
    return known[0]


def read_signature(func: Any) -> Signature:
    if not isinstance(func, torch._ops.OpOverload):
        return Signature(func, "", [], set(), set(), False, False, False, "unset")
    schema = func._schema
    space, _, full_name = schema.name.partition("::")
    name = full_name.strip("_").removeprefix("foreach_")
    aliases = {each.name: each.alias_info for each in schema.arguments}
    written = {key for key, alias in aliases.items() if alias is not None and alias.is_write}
    if "batch_norm" in name and "backward" not in name:
        written |= STATISTICS
    unread = {each.name for each in schema.arguments if each.is_out}
    if (written and name in OVERWRITING) or name.startswith("new_") or name.endswith("_like"):
        unread.add("self")
    # In inference mode, calls such as `to` and `reshape` arrive whole, and may copy.
    may_copy = name in ("to", "reshape", "contiguous", "flatten", "lift_fresh")
    return Signature(
        # A plain overload only passes its arguments on.
        func._op if type(func) is torch._ops.OpOverload else func,
        name,
        list(aliases),
        written,
        unread,
        is_view=name in IGNORED or space == "profiler" or (func.is_view and not may_copy),
        is_use=name in USING,
        is_elementwise_list=full_name.startswith(("_foreach_", "_fused_", "_amp_foreach")),
        leaves="unset" if name in UNSET else "received" if "c10d" in space else "",
    )
