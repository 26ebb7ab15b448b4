"""What operations return. The API, `--json`, MCP and the viewer all show these."""

from typing import Any, Literal, Self

import msgspec

from memd.entries.model import Entry, Problem, Properties
from memd.evidence import Drift
from memd.vaults.vault import Vault

State = Literal["ready", "indexing", "degraded"]


class Reference(msgspec.Struct):
    """Enough to name another entry: its id, its vault and its title."""

    id: str
    vault: str
    title: str


class Summary(msgspec.Struct, kw_only=True, omit_defaults=True):
    """An entry without its body."""

    id: str
    vault: str
    type: str
    title: str
    tags: list[str]
    path: str
    created: str
    updated: str
    agent: str = ""  # these three are set for a turn of a conversation
    conversation: str = ""
    branch: str = ""
    superseded_by: list[str] = []
    resolved_by: list[str] = []
    withdrawn: bool = False  # a decision whose own status says that it no longer holds
    stale: bool = False
    drift: list[Drift] = []


class Hit(Summary, kw_only=True):
    """A search result. `matched` is the superseded entry whose wording led to this one."""

    score: float
    snippet: str
    heading: str
    line: int
    matched: str | None = None


class Neighbour(msgspec.Struct):
    """The turn before or after another: the start of its prompt, and of its last reply."""

    id: str
    prompt: str
    reply: str


class Uses(msgspec.Struct):
    """How often an entry was in a briefing, was offered by another hook, and was opened."""

    briefed: int
    offered: int
    opened: int
    last_offered: str  # by any hook
    last_opened: str | None


class Detail(Summary, kw_only=True):
    """A whole entry. An edit must name the `version` that it read."""

    body: str
    version: str
    author: str = ""
    links: list[str] = []
    evidence: list[str] = []
    supersedes: list[str] = []
    resolves: list[str] = []
    properties: Properties = {}  # the metadata that no other field holds
    chain: list[Reference] = []  # every version of it, oldest first
    resolvers: list[Reference] = []  # the entries that `resolved_by` names
    backlinks: list[Reference] = []
    more_backlinks: int = 0  # how many are not listed
    related: list[Reference] = []
    previous: Neighbour | None = None
    next: Neighbour | None = None
    resume: str = ""  # the shell command that resumes a turn's conversation
    usage: Uses | None = None  # set once a hook has given it to an agent
    warnings: list[str] = []

    @classmethod
    def of(cls, vault: Vault, path: str, entry: Entry, **others: Any) -> Self:
        """The reply for an entry in a file of a vault, with any other fields that are given."""
        return cls(**entry_fields(vault, path, entry), **content_fields(entry), **others)


class Written(Detail, kw_only=True):
    """An entry just written. A `duplicate` was there already, and nothing was written."""

    duplicate: bool = False
    redacted: list[str] = []  # the kinds of credential
    redacted_lines: list[str] = []  # each line that lost one, as it was written
    similar: list[Reference] = []


class Answer(msgspec.Struct, kw_only=True):
    """A reply that says whether its vaults are fully indexed and readable, and if not, why."""

    state: State
    notices: list[str]


class Results(Answer, kw_only=True):
    """One page of hits. `terms` are what to highlight; `corrections` the spellings used."""

    hits: list[Hit]
    total: int
    terms: list[str]
    corrections: dict[str, str]


class Listing(Answer, kw_only=True):
    """One page of entries."""

    entries: list[Summary]
    total: int


class Tags(Answer, kw_only=True):
    """How many entries have each tag."""

    tags: dict[str, int]


class FileProblem(msgspec.Struct):
    """Something wrong in a vault. Line 0 stands for a whole folder or file."""

    path: str
    line: int
    cause: str

    @classmethod
    def of(cls, vault: Vault, path: str, problem: Problem) -> Self:
        """A problem in a file of a vault, whose name may not be text."""
        printable = path.encode(errors="replace").decode()
        return cls(f"{vault.path}/{printable}", problem.line, problem.cause)

    def __str__(self) -> str:
        return (
            f"{self.path}:{self.line}: {self.cause}" if self.line else f"{self.path}: {self.cause}"
        )


class Prose(msgspec.Struct):
    """Text for an agent to read."""

    text: str


def entry_fields(vault: Vault, path: str, entry: Entry) -> dict[str, Any]:
    """The fields of a `Summary` that come from the entry itself."""
    return {
        "id": entry.id,
        "vault": vault.name,
        "type": entry.type,
        "title": entry.title,
        "tags": entry.tags,
        "path": f"{vault.path}/{path}",
        "created": entry.created,
        "updated": entry.updated,
        "withdrawn": entry.withdrawn,
        "agent": entry.agent,
        "conversation": entry.conversation,
        "branch": entry.branch,
    }


def content_fields(entry: Entry) -> dict[str, Any]:
    """The fields that a `Detail` adds from the entry itself."""
    names = ("body", "version", "author", "links", "evidence", "supersedes", "resolves")
    return {name: getattr(entry, name) for name in (*names, "properties")}
