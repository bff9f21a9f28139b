"""The failure and event patterns of src/logs/patterns, as expressions for grep -E.

Every difference favours grep: it gets one expression for each pattern, checks no other condition,
and minds case.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

RE2_TO_POSIX = [
    (r"\(\?-i\)", ""),
    (r"\(\?(P<\w+>|-i:|:)", "("),
    (r"([*+?}])\?", r"\1"),
    (r"\\x25", "%"),
]
CLASSES = {r"\d": "0-9", r"\w": "A-Za-z0-9_", r"\s": " ", r"\\": "\\"}


@dataclass
class Pattern:
    find: list[str] = field(default_factory=list)
    match: list[str] = field(default_factory=list)


def read_patterns(root: Path) -> list[Pattern]:
    terms: dict[str, str] = {}
    patterns: list[Pattern] = []
    files = (root / "src/logs/patterns").glob("*.ini")
    for path in sorted(files, key=lambda file: (file.stem != "terms", file)):
        pattern = Pattern()
        for line in path.read_text().splitlines():
            key, _, value = line.partition(" = ")
            value = re.sub(r"%\w+%", lambda term: terms[term[0]], value)
            if key.startswith("%"):
                terms[key] = "^" if key == "%start%" else f"({value})"
            elif key.startswith("["):
                pattern = Pattern()
                if key.startswith(("[failure", "[event")):
                    patterns.append(pattern)
            elif key in ("find", "match"):
                getattr(pattern, key).append(value)
    rows = (root / "src/model/catalogue/cuda.tsv").read_text().splitlines()[1:]
    texts = [row.split("\t")[-1] for row in rows if not row.endswith("-")]
    return [pattern for pattern in patterns if pattern.find] + [Pattern(texts)]


def escaped(literal: str) -> str:
    return re.sub(r"[\[(){}.*+?|^$\\]", r"\\\g<0>", literal)


def bracket(found: re.Match[str]) -> str:
    """POSIX has no escapes between brackets, and takes ] only as the first member."""
    if not found[0].startswith("["):
        return {r"\d": "[0-9]", r"\D": "[^0-9]"}.get(found[0], found[0])
    members = re.sub(r"\\.", lambda part: CLASSES.get(part[0], part[0][1]), found[2])
    return f"[{found[1]}{']' if ']' in members else ''}{members.replace(']', '')}]"


def posix(expression: str) -> str:
    for re2, replacement in RE2_TO_POSIX:
        expression = re.sub(re2, replacement, expression)
    return re.sub(r"\\.|\[(\^?)((?:\\.|[^\]])+)\]", bracket, expression)


def literals(root: Path) -> list[str]:
    return sorted({escaped(text) for pattern in read_patterns(root) for text in pattern.find})


def expressions(root: Path) -> list[str]:
    """Return a pattern's first expression if grep can use it alone, and otherwise its literals."""
    found: set[str] = set()
    for pattern in read_patterns(root):
        first = pattern.match[0].lower() if pattern.match else ""
        if all(text.lower() in first for text in pattern.find):
            found.add(posix(pattern.match[0]))
        else:
            found.update(map(escaped, pattern.find))
    return sorted(found)
