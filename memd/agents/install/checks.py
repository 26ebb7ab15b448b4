"""Checks that each agent's settings really lead to memd, whoever wrote them."""

import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec

from memd.agents.install import disk, documents
from memd.agents.install.agents import PLANS, SERVER, Machine
from memd.agents.install.merging import Change, Target, Wish, claimed


class Registration(msgspec.Struct, frozen=True):
    """An agent that is present. It is set up if there are no problems; each names its remedy."""

    agent: str
    problems: list[str]


def registrations(machine: Machine) -> list[Registration]:
    """For each agent present, whether its hooks and server are there and can be run."""
    return [
        Registration(
            agent, [problem for t in plan.targets for problem in _problems(machine, agent, t)]
        )
        for agent, plan_for in PLANS.items()
        if (plan := plan_for(machine)).present
    ]


def _problems(machine: Machine, agent: str, target: Target) -> list[str]:
    needed = [w for w in target.wishes if not w.rival and (target.form != "text" and _is_vital(w))]
    if not needed:
        return []
    refusals: list[Change] = []
    with disk.refusing(target.path, refusals):
        content = disk.read(target.path, target.within)
        document = documents.parse(target.form, content, content)
        found = {wish.name: [value for _, value in claimed(document, wish)] for wish in needed}
        programs = {program for values in found.values() for program in _programs(values)}
        search = machine.environment.get("PATH", "")
        faults = [
            f"runs {p}, which does not exist" for p in programs if not shutil.which(p, path=search)
        ]
        if missing := [name for name, values in found.items() if not values]:
            faults.append(f"lacks the {', '.join(missing)}")
        return [f"{target.path} {fault}. Run `memctl install {agent}`." for fault in sorted(faults)]
    return [f"{refusal.path}: {refusal.detail}" for refusal in refusals]


def _is_vital(wish: Wish) -> bool:
    return wish.name == SERVER or wish.place.keys[:1] in ((), ("hooks",), ("read",))


def _programs(values: list[object]) -> Iterator[str]:
    """Each memctl that the hooks and servers among `values` run."""
    for value in values:
        if isinstance(value, dict):
            command = str(value.get("command"))
            words = [command, *map(str, value["args"])] if "args" in value else shlex.split(command)
            yield from (word for word in words if Path(word).name == "memctl")
