"""Redacts the text of one write, and tells the caller what that changed."""

from dataclasses import dataclass, field

from memd.access.replies import Written
from memd.entries.redaction import REDACTED, redact_new_lines

_SHOWN_AROUND = 100


@dataclass
class Redactor:
    """Collects the kinds of credential that a write lost, and the lines that held them."""

    allow_secrets: bool = False
    kinds: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)

    def redact(self, text: str, old: str = "") -> str:
        """Redact what `text` adds to `old`, unless the caller allows secrets."""
        if self.allow_secrets:
            return text
        redacted, secrets = redact_new_lines(old, text)
        if secrets:
            given = set(text.splitlines())
            self.kinds += [secret.kind for secret in secrets]
            self.lines += [
                _excerpt(line)
                for line in redacted.splitlines()
                if REDACTED in line and line not in given
            ]
        return redacted

    def report[Reply: Written](self, written: Reply) -> Reply:
        """Add what was redacted to the reply."""
        written.redacted = list(dict.fromkeys(self.kinds))
        written.redacted_lines = self.lines
        return written


def _excerpt(line: str) -> str:
    """Cut a long line down to its redacted part, as valid Unicode."""
    start = max(0, line.index(REDACTED) - _SHOWN_AROUND)
    end = line.rindex(REDACTED) + len(REDACTED) + _SHOWN_AROUND
    excerpt = f"{'…' if start else ''}{line[start:end]}{'…' if end < len(line) else ''}"
    return excerpt.strip().encode(errors="replace").decode()
