"""The base of the formats whose files belong to some other tool."""

from datetime import datetime
from pathlib import Path
from typing import NoReturn

from memd.entries.model import Draft, Revision
from memd.errors import InvalidError
from memd.vaults.formats.markdown import Markdown
from memd.vaults.formats.protocol import Source


class ReadOnly(Markdown):
    """Markdown that memd reads, and refuses to add to, edit or forget."""

    read_only_because: str

    def render(self, draft: Draft, name: str, now: datetime) -> str:
        self._refuse()

    def revise(self, source: Source, revision: Revision, now: datetime) -> str:
        self._refuse()

    def publish(self, root: Path, path: str, text: str) -> None:
        self._refuse()

    def span(self, source: Source, entry_id: str) -> tuple[int, int]:
        self._refuse()

    def _refuse(self) -> NoReturn:
        remedy = "Edit the file itself, or add an entry that supersedes this one."
        raise InvalidError(f"{self.read_only_because} {remedy}")
