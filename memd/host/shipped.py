"""The files that the wheel installs under share/memd/."""

from memd.errors import UnavailableError


def shipped(name: str) -> str:
    """The text of a shipped file, such as `systemd/memd.socket`."""
    import importlib.metadata

    for file in importlib.metadata.files("memd") or ():
        if file.match(f"share/memd/{name}"):
            return file.read_text()
    raise UnavailableError(f"share/memd/{name} is missing from this install. Install memd again.")
