"""Check the recorder's list of wrapped calls against a toolkit's headers.

Usage: wrapped_calls_test.py FOLDER, where FOLDER holds cuda.h and cudaTypedefs.h.

A call that queues stream work, changes a graph or allocates device memory must be wrapped in
src/recorder/entry_list.hpp, or be listed with a reason in unwrapped_calls.txt.
"""

import re
import sys
import unittest
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ENTRY_LIST = HERE.parents[1] / "src/recorder/entry_list.hpp"
HEADERS = Path(sys.argv[1])

# A query changes nothing. Its name has one of these words.
QUERY = re.compile(r"(Get|Is|Query|Find)[A-Z]")
QUEUES_WORK = re.compile(r"\bCUstream +\w|\bCU(context|greenCtx) +\w+, *CUevent +\w")
CHANGES_GRAPH = re.compile(r"\bCUgraph(Exec|Node)?\b")
GIVES_MEMORY = re.compile(
    r"\b(CUdeviceptr|CUarray|CUmipmappedArray|CUmemGenericAllocationHandle|CUmemoryPool)\w* *\*"
)
TELLING_NAME = re.compile(r"^cu(Launch|Memcpy|Memset)|Alloc(?!ation)|Async$|CtxCreate")


@dataclass(frozen=True)
class Call:
    name: str
    version: int
    parameters: str = ""

    def __str__(self) -> str:
        return f"{self.name}:{self.version}"

    def matters(self) -> bool:
        if QUERY.search(self.name):
            return False
        return bool(TELLING_NAME.search(self.name)) or any(
            pattern.search(self.parameters)
            for pattern in (QUEUES_WORK, CHANGES_GRAPH, GIVES_MEMORY)
        )


def declared_calls(typedefs: str) -> list[Call]:
    """Return each version of each call. Per-thread twins are left out."""
    pattern = r"\*\s*PFN_(\w+)_v(\d+)\)\s*\((.*?)\);"
    return [
        Call(name, int(version), " ".join(parameters.split()))
        for name, version, parameters in re.findall(pattern, typedefs, re.DOTALL)
    ]


def entries() -> list[tuple[str, Call, str]]:
    """Return the symbol, the call and the suffix of the per-thread twin, if there is one."""
    text = ENTRY_LIST.read_text().replace("\\\n", " ")
    pattern = r"(?:ONE|TWIN)\((cu\w+),\s+(\w+),\s+(\d+),\s+(_pt..)?"
    return [
        (symbol, Call(name, int(version)), suffix)
        for symbol, name, version, suffix in re.findall(pattern, text)
    ]


def excused_calls() -> dict[str, str]:
    """Map `name:version` to the reason, which is the comment that starts its paragraph."""
    reasons = {}
    for paragraph in (HERE / "unwrapped_calls.txt").read_text().split("\n\n"):
        lines = paragraph.splitlines()
        reason = " ".join(line[1:].strip() for line in lines if line.startswith("#"))
        for line in lines:
            if not line.startswith("#"):
                reasons |= dict.fromkeys(line.split(), reason)
    return reasons


def forgotten_calls(typedefs: str) -> list[str]:
    known = {str(call) for _, call, _ in entries()} | excused_calls().keys()
    return sorted({str(call) for call in declared_calls(typedefs) if call.matters()} - known)


class WrappedCalls(unittest.TestCase):
    typedefs = (HEADERS / "cudaTypedefs.h").read_text(errors="replace")

    def test_the_header_can_be_read(self):
        calls = declared_calls(self.typedefs)
        self.assertGreater(len(calls), 400)
        self.assertIn("cuLaunchKernel:4000", [str(call) for call in calls if call.matters()])

    def test_each_call_that_matters_is_wrapped_or_has_a_reason(self):
        self.assertEqual(forgotten_calls(self.typedefs), [])

    def test_a_new_call_or_version_would_be_noticed(self):
        for name, parameters in {
            "cuLaunchKernel": "CUfunction f",
            "cuSortBuffer": "CUdeviceptr_v2 data, CUstream hStream",
            "cuGraphExecShuffle": "CUgraphExec hGraphExec",
            "cuTensorCreate": "CUdeviceptr_v2 *out, size_t bytes",
            "cuCtxPause": "CUcontext hCtx, CUevent hEvent",
        }.items():
            line = f"typedef CUresult (CUDAAPI *PFN_{name}_v99000)({parameters});"
            self.assertEqual(forgotten_calls(line), [f"{name}:99000"])

    def test_each_unwrapped_call_has_a_reason_and_no_wrapper(self):
        excused = excused_calls()
        self.assertEqual([call for call, reason in excused.items() if not reason], [])
        self.assertEqual({str(call) for _, call, _ in entries()} & excused.keys(), set())

    def test_per_thread_twins_are_wrapped_too(self):
        twins = dict(re.findall(r"PFN_(\w+)_v\d+(_pt..)\)", self.typedefs))
        declared = {call.name for call in declared_calls(self.typedefs)} | twins.keys()
        for _, call, suffix in entries():
            if call.name in declared:
                self.assertEqual(suffix, twins.get(call.name, ""), call)

    def test_each_exported_version_of_a_wrapped_call_is_accounted_for(self):
        """Programs that link the driver call it by symbol, and not by name and version."""
        header = (HEADERS / "cuda.h").read_text(errors="replace")
        wrapped = {symbol for symbol, _, _ in entries()}
        names = {call.name for _, call, _ in entries()}
        exported = set(re.findall(r"\b(cu[A-Z][A-Za-z0-9]+)(_v\d)\b", header))
        missing = {name + suffix for name, suffix in exported if name in names} - wrapped
        self.assertEqual(missing, set())


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
