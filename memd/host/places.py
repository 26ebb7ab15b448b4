"""Where memd keeps its own files."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import platformdirs

import memctl
from memd.host import files

PRIVATE = 0o700


class _Folders(msgspec.Struct):
    config: str
    data: str
    cache: str


@dataclass(frozen=True)
class Places:
    """The user's home and memd's four folders. Only `cache` may be deleted at any time."""

    home: Path
    claude: Path
    state: Path
    config: Path
    data: Path
    cache: Path

    @classmethod
    def from_environment(cls) -> Places:
        home = Path.home().resolve()
        claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or home / ".claude").resolve()
        state = Path(memctl.state_folder()).resolve()
        if os.environ.get("MEMD_HOME"):
            return cls(home, claude, state, state, state / "data", state / "cache")
        folders = msgspec.structs.astuple(_platform_folders(state / "folders.json"))
        return cls(home, claude, state, *(Path(folder).resolve() for folder in folders))

    def prepare(self) -> None:
        """Create the folders, open to their owner alone."""
        for folder in (self.state, self.data, self.cache):
            files.make_folder(folder, PRIVATE)
            folder.chmod(PRIVATE)

    @cached_property
    def socket(self) -> Path:
        return self.state / memctl.SOCKET

    @cached_property
    def log(self) -> Path:
        return self.state / "memd.log"

    @cached_property
    def settings(self) -> Path:
        return self.config / "settings.toml"

    @cached_property
    def registry(self) -> Path:
        return self.data / "registry.json"

    @cached_property
    def private(self) -> Path:
        """The git repository that holds memd's own vaults."""
        return self.data / "private"

    @cached_property
    def conversations(self) -> Path:
        return self.data / "conversations"

    @property
    def index(self) -> Path:
        return self.cache / "index"

    @cached_property
    def journal(self) -> Path:
        """Claude Journal's repository, which only `HOME` moves."""
        return self.home / ".claude" / "journal"


def _platform_folders(record: Path) -> _Folders:
    """The folders of the first run: agents strip `XDG_*`, yet must reach the same data."""
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(record.read_bytes(), type=_Folders)
    platform = platformdirs.PlatformDirs("memd")
    folders = _Folders(platform.user_config_dir, platform.user_data_dir, platform.user_cache_dir)
    with suppress(OSError):
        files.make_folder(record.parent, PRIVATE)
        files.replace(record, msgspec.json.encode(folders))
    return folders
