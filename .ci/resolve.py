"""Checks that every supported platform has a wheel of each dependency, so none is compiled."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

TOP = Path(__file__).parents[1]
PYTHON = (TOP / ".python-version").read_text().strip()
DARWIN_OF_MACOS = {13: 22, 14: 23, 15: 24}


def resolves(target: str, markers: dict[str, str], macos: int | None = None) -> bool:
    """Resolve for one of uv's targets, and print the outcome.

    The markers are evaluated here, because uv leaves `platform_version` empty for a target.
    """
    project = tomllib.loads((TOP / "pyproject.toml").read_text())["project"]
    needed = [
        f"{each.name}{each.specifier}"
        for each in map(Requirement, project["dependencies"])
        if not each.marker or each.marker.evaluate(markers)
    ]
    options = ["--only-binary=:all:", f"--python-version={PYTHON}", f"--python-platform={target}"]
    done = subprocess.run(
        [sys.executable, "-m", "uv", "pip", "compile", "--quiet", *options, "-"],
        input="\n".join(needed).encode(),
        stdout=subprocess.DEVNULL,
        env=os.environ | ({"MACOSX_DEPLOYMENT_TARGET": f"{macos}.0"} if macos else {}),
        check=False,
    )
    sys.stdout.write(f"{'FAILED' if done.returncode else 'ok'} {target} {macos or ''}\n")
    return done.returncode == 0


def main() -> int:
    """Check Linux and each version of macOS, on Arm and on Intel."""
    results = []
    for processor, on_macos in (("aarch64", "arm64"), ("x86_64", "x86_64")):
        linux = {"sys_platform": "linux", "platform_machine": processor}
        results.append(resolves(f"{processor}-manylinux_2_28", linux))
        for macos, darwin in DARWIN_OF_MACOS.items():
            mac = {
                "sys_platform": "darwin",
                "platform_machine": on_macos,
                "platform_version": f"Darwin Kernel Version {darwin}.0.0",
            }
            results.append(resolves(f"{processor}-apple-darwin", mac, macos))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
