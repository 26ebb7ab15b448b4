"""Checks that each agent's settings really lead to memd, whoever wrote them."""

import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec

from memd.agents.install import disk, documents
from memd.agents.install.machine import Machine
from memd.agents.install.merging import InstallStep, Target, Wish, claimed
from memd.agents.install.plans import PLANS


class Registration(msgspec.Struct, frozen=True):
    """An agent that is present. It is set up if there are no problems; each names its remedy."""

    agent: str
    problems: list[str]


def registrations(machine: Machine) -> list[Registration]:
    """For each agent present, whether its hooks and server are there and can be run."""
    found = []
    for agent, plan_for in PLANS.items():
        if (plan := plan_for(machine)).present:
            problems = [each for t in plan.targets for each in _problems(machine, agent, t)]
            found.append(Registration(agent, problems))
    return found


def _problems(machine: Machine, agent: str, target: Target) -> list[str]:
    needed = [wish for wish in target.wishes if _is_vital(target, wish)]
    if not needed:
        return []
    faults: list[str] = []
    troubles: list[InstallStep] = []
    with disk.refusing(target.path, troubles):
        content = disk.read(target.path, target.within)
        document = documents.parse(target.form, content, content)
        troubles += target.caveats(content)
        found = {wish.name: [value for _, value in claimed(document, wish)] for wish in needed}
        if missing := [name for name, values in found.items() if not values]:
            faults.append(f"lacks the {', '.join(missing)}")
        programs = {program for values in found.values() for program in _programs(values)}
        faults += [
            f"runs {program}, which does not exist"
            for program in sorted(programs)
            if not shutil.which(program, path=machine.environment.get("PATH", ""))
        ]
    return [
        *(f"{target.path}: {trouble.detail}" for trouble in troubles),
        *(f"{target.path} {fault}. Run `memctl install {agent}`." for fault in faults),
    ]


def _is_vital(target: Target, wish: Wish) -> bool:
    """Whether memory needs this setting. It needs no skill, permission, variable or notify."""
    if wish.rival or target.form == "text":
        return wish.name.endswith("hooks")  # OpenCode's are in a file of their own
    return wish.place.keys[:1] not in (("permissions",), ("env",), ("notify",))


def _programs(values: list[object]) -> Iterator[str]:
    """Each memctl that the hooks and servers among `values` run."""
    for value in values:
        if isinstance(value, dict):
            command = value.get("command") or value.get("bash") or ""
            if "args" in value:
                command = [command, *value["args"]]
            words = map(str, command) if isinstance(command, list) else shlex.split(str(command))
            yield from (word for word in words if Path(word).name == "memctl")
