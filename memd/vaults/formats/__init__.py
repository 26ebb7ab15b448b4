"""The vault formats, one module each, behind the protocol in `protocol`."""

from pathlib import Path

from memd.vaults.formats.auto_memory import AutoMemory
from memd.vaults.formats.jotbook import Jotbook
from memd.vaults.formats.journal import Journal
from memd.vaults.formats.markdown import Markdown
from memd.vaults.formats.memcrate import Memcrate
from memd.vaults.formats.protocol import Format
from memd.vaults.formats.repository import RepositoryDocuments

# Formats are tried in this order. Markdown comes last because it recognises any folder.
FORMATS: dict[str, Format] = {
    each.name: each
    for each in (Jotbook(), Memcrate(), Journal(), AutoMemory(), RepositoryDocuments(), Markdown())
}


def detect_format(root: Path) -> str:
    """The name of the format that a folder is laid out in."""
    return next(name for name, each in FORMATS.items() if each.recognises(root))
