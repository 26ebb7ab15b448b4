"""The user whom memd is installed for, and what it wants of one of their agents."""

import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from memd.agents.install.merging import Target

_OVERRIDES = ("MEMD_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")


@dataclass(frozen=True)
class Machine:
    """The home folder, environment and client of the user that memd is installed for."""

    home: Path
    data: Path
    """memd's data folder."""
    environment: Mapping[str, str]
    memctl: Path
    project: Path | None = None
    """The project that the user is in, which may have Jotbook's hook and command."""

    @property
    def overrides(self) -> dict[str, str]:
        """The variables that move memd's folders. Agents do not reliably pass them on."""
        return {name: value for name in _OVERRIDES if (value := self.environment.get(name))}

    def shell(self, *before: str) -> str:
        """How a shell runs memctl, with `before` between the variables and the program."""
        variables = [f"{name}={shlex.quote(value)}" for name, value in self.overrides.items()]
        return " ".join([*variables, *before, shlex.quote(str(self.memctl))])

    def folder(self, variable: str, default: str = "") -> Path:
        """The folder that `variable` names, else `default` in the home folder."""
        return self.home / (self.environment.get(variable) or default)

    def has(self, program: str, *traces: Path) -> bool:
        """Whether an agent is present: its program is on `PATH`, or it has left a trace."""
        on_path = shutil.which(program, path=self.environment.get("PATH", ""))
        return bool(on_path) or any(trace.exists() for trace in traces)


@dataclass(frozen=True)
class Plan:
    """The files that memd sets up for one agent, and whether that agent is present."""

    present: bool
    targets: list[Target]
    after_hooks: str = ""
    """What the user must do whenever the hooks have changed."""
