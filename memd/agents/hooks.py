"""Answers the agents' hooks. `dialects` translates each agent's input and reply."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import msgspec

from memd.access.digest import Digest
from memd.access.reader import Reader
from memd.access.requests import Request
from memd.access.scope import Scope, scope_of
from memd.agents.dialects.protocol import HookDialect
from memd.agents.hook_input import Payload, files_of, read_input
from memd.conversations.follower import Follower
from memd.conversations.forks import Lineage
from memd.conversations.hooked import HookedConversation
from memd.conversations.last_replies import LastReplies
from memd.conversations.prompts import typed_text
from memd.conversations.shown import ShownLog
from memd.conversations.turns import TranscriptState
from memd.core import Memory
from memd.errors import InvalidError
from memd.memory.briefing import SHORT_BYTES, brief
from memd.memory.failures import for_failure
from memd.memory.file_notes import for_files
from memd.memory.recall import Asked, IsNew, digest_for, weigh_prompt
from memd.retrieval.prompts import embed_reply

_EDITING_TOOLS = frozenset(
    {"Edit", "Write", "MultiEdit", "NotebookEdit", "apply_patch", "write_file", "replace"}
)
_MOST_FILES = 20
_FIRST_START = ("startup", "new")  # what agents call the start of a new conversation
_showing = threading.Lock()  # a hook registered twice runs twice at once, as do parallel tool calls


@dataclass(frozen=True)
class _Call:
    """One call of a hook."""

    reader: Reader
    follower: Follower
    last_replies: LastReplies
    scope: Scope
    payload: Payload
    folder: str
    name: str
    event: str
    dialect: HookDialect
    is_awaited: Callable[[], bool]
    contexts: list[str] = field(default_factory=list)  # what the reply will hold

    def conversation(self) -> HookedConversation:
        """The conversation to record. A subagent's has no id, and so is not recorded."""
        payload = self.payload
        is_left_to_follower = self.dialect.always_has_transcript and not payload.transcript_path
        is_recorded = not (payload.agent_id or is_left_to_follower)
        state = TranscriptState(payload.session_id or "" if is_recorded else "", self.folder)
        return HookedConversation(
            self.follower, self.scope.agent, state, payload.transcript_path or ""
        )

    def lineage(self) -> Lineage:
        """What the conversation has inherited. A subagent has seen none of its parent's turns."""
        session = "" if self.payload.agent_id else self.payload.session_id or ""
        return Lineage(self.reader.store.places, session)

    def shown(self) -> ShownLog:
        """What the conversation has been shown so far. Another hook may add to it at any time."""
        session, agent = self.payload.session_id, self.payload.agent_id
        return ShownLog(self.reader.store.places, session or "", agent or "")

    def show(self, log: ShownLog, digest: Digest) -> None:
        """Add to the reply. Entries count as shown only if the client had not given up."""
        self.contexts.append(digest.text)
        if self.is_awaited() and self.event not in self.dialect.uncertain_events:
            log.note_shown(digest.shown)
            given = [(self.scope.by_key[each.vault], each.entry) for each in digest.shown]
            self.reader.store.usage.record_offered(self.payload.session_id or "", self.name, given)

    def offer(self, earlier: ShownLog, find: Callable[[IsNew], Digest | None]) -> None:
        """Show what `find` finds, less what a hook that ran meanwhile has shown."""
        while (digest := find(earlier.is_new)) and digest.shown:
            with _showing:
                earlier = self.shown()
                if all(map(earlier.is_new, digest.shown)):
                    self.show(earlier, digest)
                    return


def run_hook(
    memory: Memory, name: str, stdin: bytes, cwd: str, is_awaited: Callable[[], bool]
) -> str:
    """The reply: one JSON object, or nothing. `is_awaited` says whether it would still arrive."""
    if name not in HOOKS:
        raise InvalidError(f"there is no hook {name!r}. Use {', '.join(HOOKS)}.")
    if not stdin.strip() and name != "session-start":
        raise InvalidError("the hook got no input. An agent sends it a JSON object.")
    dialect, payload = read_input(stdin)
    event, handle = HOOKS[name]
    folder = os.path.normpath(os.path.join(cwd, payload.cwd or ""))
    scope = scope_of(memory.store, Request(cwd=folder))
    event = payload.hook_event_name or event
    scope.agent = dialect.agent
    call = _Call(
        replace(memory.reader, has_deadline=True),
        memory.follower,
        memory.last_replies,
        scope,
        payload,
        folder,
        name,
        event,
        dialect,
        is_awaited,
    )
    handle(call)
    context = "\n\n".join(call.contexts)
    return context and msgspec.json.encode(dialect.reply(event, context)).decode()


def _briefing(call: _Call) -> Digest:
    budget = call.reader.store.settings.current.briefing_bytes
    if call.event == "SubagentStart":
        budget = min(SHORT_BYTES, budget)
    is_in_context = call.payload.source in {"fork", "resume", *_FIRST_START}
    own = call.lineage().context() if is_in_context else None
    with call.reader.view(call.scope) as view:
        return brief(view, budget, own)


def _session_start(call: _Call) -> None:
    if call.dialect.briefs_with_prompt:
        return
    if call.payload.source == "fork" and call.payload.session_id:
        call.lineage().expect()
    briefing = _briefing(call)
    with _showing:
        log = call.shown()
        # A conversation starts once, though a prompt may come between the two calls that say so.
        if call.payload.source in _FIRST_START and not call.payload.agent_id and log.has_briefing():
            return
        if log.is_first_briefing(f"{call.payload.source} {briefing.text}"):
            if call.payload.source in {"compact", "clear"}:
                log.note_compacted()
            call.show(log, briefing)


def _prompt(call: _Call) -> None:
    is_briefing_due = call.dialect.briefs_with_prompt and not call.shown().has_briefing()
    if is_briefing_due:
        call.show(call.shown(), _briefing(call))
    _recall(call)
    if is_briefing_due and call.is_awaited():
        call.shown().note_briefed()


def _recall(call: _Call) -> None:
    if prompt := typed_text(call.payload.prompt or ""):
        call.conversation().prompted(prompt, call.payload.turn_id)
        log = call.shown()
        log.note_prompt()
        session = call.payload.session_id or ""
        asked = Asked(prompt, call.last_replies.get(session, call.folder), session)
        with call.reader.view(call.scope) as view:
            weighing = weigh_prompt(view, call.reader.meaning.vectors(), asked)
            call.offer(log, partial(digest_for, view, weighing))


def _file(call: _Call) -> None:
    """Agents without an event for a failed command report that here too."""
    _failure(call)
    named = (each for each in files_of(call.payload, call.folder) if each.isprintable())
    real = (os.path.realpath(os.path.join(call.folder, each)) for each in named)
    paths = list(dict.fromkeys(real))[:_MOST_FILES]
    if call.payload.tool_name in _EDITING_TOOLS:
        call.conversation().changed(paths)
    if paths:
        with call.reader.view(call.scope) as view:
            call.offer(call.shown(), partial(for_files, view, paths))


def _failure(call: _Call) -> None:
    payload = call.payload
    if payload.error and not payload.is_interrupt:
        own = call.lineage()
        with call.reader.view(call.scope) as view:
            call.offer(
                call.shown(), partial(for_failure, view, payload.command, payload.error, own)
            )


def _stop(call: _Call) -> None:
    session, reply = call.payload.session_id, call.payload.last_assistant_message or ""
    is_to_user = bool(reply) and not call.payload.agent_id
    if session and is_to_user:
        call.last_replies.put(session, call.folder, reply)
    call.conversation().ended(reply)
    if is_to_user and (vectors := call.reader.meaning.vectors()):
        embed_reply(vectors.encoder, reply)  # now, so that the next prompt does not wait for it


HOOKS: dict[str, tuple[str, Callable[[_Call], None]]] = {
    "session-start": ("SessionStart", _session_start),
    "prompt": ("UserPromptSubmit", _prompt),
    "file": ("PostToolUse", _file),
    "failure": ("PostToolUseFailure", _failure),
    "stop": ("Stop", _stop),
    "session-end": ("SessionEnd", _stop),
}
