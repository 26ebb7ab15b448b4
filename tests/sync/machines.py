"""A machine that runs the sync engine in this process, and helpers for its repositories."""

from memd.entries.journal import format_block, split_journal
from memd.host import files
from memd.host.git import git, git_bytes
from memd.sync import Sync
from memd.vaults.trash import Trash
from tests.support.user import contents

IDENTITY = ("-c", "user.name=Ada", "-c", "user.email=ada@example.com")
NOTE = "global/entries/note.md"


def entry(body, stem="note"):
    return f"---\nid: {stem}\ntype: note\ntitle: A note\n---\n\n{body}\n"


def subjects(repository):
    return git(repository, "log", "--all", "--reverse", "--format=%s").splitlines()


def commit_all(folder):
    git(folder, "add", "--all")
    git(folder, *IDENTITY, "commit", "--message=By hand")


def moment(second):
    return f"2026-01-01T00:00:{second:02}Z"


def stores(repository, word):
    """Whether any object, used or not, or any plain file of the repository has `word`."""
    objects = git_bytes(repository, "cat-file", "--batch-all-objects", "--batch")
    return word.encode() in objects + b"".join(contents(repository).values())


class Machine:
    def __init__(self, home):
        self.journal, self.private = home / "journal", home / "private"
        self.trash = Trash(home / "trash")
        self.journal_file = self.journal / "global/journal.md"
        self.sync = Sync(journal=self.journal, private=self.private, trash=self.trash)

    def restart(self):
        self.sync.close()
        self.sync = Sync(journal=self.journal, private=self.private, trash=self.trash)

    def write(self, name, text, message="[global] note: A note"):
        path = self.private / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        self.sync.written(path, message)

    def append(self, content, second=0):
        self.journal_file.parent.mkdir(parents=True, exist_ok=True)
        block = format_block(moment(second), "insight", content)
        with files.locked(self.journal_file.parent):
            files.append(self.journal_file, block.encode())
        self.sync.written(self.journal_file, f"[global] insight: {content}", time=moment(second))

    def change_entry(self, old, new, second=0):
        """Edit a journal entry, or remove it if `new` is None."""
        blocks = [text and format_block(moment(second), "insight", text) for text in (old, new)]
        self.journal_file.write_text(
            self.journal_file.read_text().replace(blocks[0], blocks[1] or "")
        )
        self.sync.written(
            self.journal_file, f"[global] edit: {new}", time=moment(second), replaces=True
        )

    def purge(self, name):
        path = self.private / name
        content = path.read_bytes()
        path.unlink()
        self.sync.erase(path, content)

    def notes(self):
        found = self.private.glob("[!.]*/**/entries/*.md")  # folders in .git come and go
        return {path.name: path.read_text() for path in found}

    def journal_entries(self):
        return [block.content for block in split_journal(self.journal_file.read_text())]

    def now(self):
        """Sync, which must go well, and return the conflicts."""
        states = self.sync.sync_now()
        assert [state.problem for state in states] == [None, None]
        return [conflict for state in states for conflict in state.conflicts]
