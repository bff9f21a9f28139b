"""The command line of gpudoctor, as the executable itself describes it."""

import json
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Argument:
    """An option, or a positional argument, whose one name has no dash."""

    names: tuple[str, ...]
    value: str
    choices: tuple[str, ...]
    repeatable: bool
    summary: str


@dataclass
class Command:
    name: str
    summary: str
    options: list[Argument]
    positionals: list[Argument]
    examples: list[str]
    notes: list[str]


@dataclass
class Values:
    """What to offer for an argument."""

    words: list[str] = field(default_factory=list)
    files: bool = False

    @property
    def are_keys(self) -> bool:
        return bool(self.words) and self.words[0].endswith("=")


@dataclass
class Interface:
    version: str
    top: Command
    commands: list[Command]
    scenarios: dict[str, str]
    profiles: dict[str, str]
    causes: dict[str, str]
    variants: list[str]
    parameters: list[str]

    def values_of(self, argument: Argument) -> Values:
        known = {
            "--as": Values(list(self.profiles), files=True),
            "--ignore": Values(list(self.causes)),
            "--variant": Values(self.variants),
            "input": Values(list(self.causes), files=True),
            "scenario": Values(list(self.scenarios), files=True),
        }
        name = argument.names[-1]
        if name in known:
            return known[name]
        if argument.value.startswith("KEY="):
            return Values([f"{parameter}=" for parameter in self.parameters])
        return Values(list(argument.choices), argument.value == "FILE" or name[0] != "-")


def read_argument(described: dict[str, Any]) -> Argument:
    """CLI11 puts a value's limits after its name, as in "N:INT in [0 - 1023]" or "UINT:{1,2}"."""
    value = re.sub(r":(INT in .*|\{.*\})", "", described["type"])
    listed = re.search(r"\{(.*)\}", described["type"])
    choices = tuple(listed[1].split(",")) if listed else ()
    return Argument(
        tuple(described["names"]), value, choices, described["repeatable"], described["summary"]
    )


def read_command(described: dict[str, Any]) -> Command:
    """The footer is a heading, the examples indented below it, and perhaps notes."""
    arguments = [read_argument(each) for each in described["arguments"]]
    footer = [line for line in described["footer"].splitlines()[1:] if line]
    return Command(
        described["name"],
        described["summary"],
        [each for each in arguments if each.names[0].startswith("-")],
        [each for each in arguments if not each.names[0].startswith("-")],
        [line.strip() for line in footer if line.startswith(" ")],
        [line for line in footer if not line.startswith(" ")],
    )


def read_interface(program: Path, cause_pages: Path) -> Interface:
    def ask(*arguments: str) -> str:
        return subprocess.check_output([program, *arguments], encoding="utf-8")

    top = json.loads(ask("--describe-interface"))
    listing = json.loads(ask("list", "--json"))
    scenarios = listing["scenarios"]
    return Interface(
        version=ask("--version").split()[-1],
        top=read_command(top),
        commands=[read_command(each) for each in top["commands"]],
        scenarios={scenario["name"]: scenario["summary"] for scenario in scenarios},
        profiles={name: device["name"] for name, device in listing["profiles"].items()},
        # No command lists the causes. These are the pages that the executable embeds.
        causes={
            page.stem: " ".join(page.read_text(encoding="utf-8").split("\n\n")[1].split())
            for page in sorted(cause_pages.glob("*.md"))
        },
        variants=sorted({each["name"] for scenario in scenarios for each in scenario["variants"]}),
        parameters=sorted({name for scenario in scenarios for name in scenario["parameters"]}),
    )
