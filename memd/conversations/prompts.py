"""Tells what a person typed from what editors, wrappers, agents and memd put around it."""

import re

_INJECTED = re.compile(
    r"<(memd-memory|hook_context|session_context|system[-_]reminder)>.*?(</\1>|\Z)", re.DOTALL
)
# Programs name their tags with a hyphen or an underscore, which sets them apart from pasted HTML.
_OPENING_TAG = re.compile(r"\s*<([A-Za-z]+[-_][\w-]+)(?:\s[^<>]*)?>")
_CLOSING_TAG = re.compile(r"</([A-Za-z]+[-_][\w-]+)>\Z")
_AROUND_TYPED_TEXT = re.compile(r"user[-_](?:query|request|message|input|memory-input)|pasted.*")
_EDITOR_PREAMBLE = re.compile(
    r"\A# (?:Context from|Files mentioned) .*?\n## My request.*?:\n", re.DOTALL
)
_ATTACHED_FILES = "--- Content from referenced files ---"
_NOTICES = (
    "[Request interrupted by user",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "Operation stopped by hook",
    "Stop hook feedback:",
    "# AGENTS.md instructions for",
)
_TASK_NOTICE = "<task-notification>"  # the agent adds a sentence of its own after this element
_MOST_TAGS = 50


def typed_text(message: str) -> str:
    """The part of a user's message that a person typed. It is empty if there is none."""
    text = without_injected(message).partition(_ATTACHED_FILES)[0].strip()
    if text.startswith(_TASK_NOTICE):
        return ""
    text = _EDITOR_PREAMBLE.sub("", text)
    for _ in range(_MOST_TAGS):
        before, text = text, _without_last_element(_without_first_element(text)).strip()
        if text == before:
            break
    return "" if text.startswith(_NOTICES) else text


def without_injected(text: str) -> str:
    """`text`, less the context that memd or the agent put into it."""

    def kept(element: re.Match[str]) -> str:
        start = element.start()
        is_mention = not element[2] and start > 0 and text[start - 1] != "\n"
        return element[0] if is_mention else ""

    return _INJECTED.sub(kept, text)


def _without_first_element(text: str) -> str:
    if tag := _OPENING_TAG.match(text):
        inside, closing, rest = text[tag.end() :].partition(f"</{tag[1]}>")
        if closing:
            return inside + rest if _AROUND_TYPED_TEXT.fullmatch(tag[1]) else rest
    return text


def _without_last_element(text: str) -> str:
    """Only an element that starts its own line counts; one inside a sentence was typed."""
    tag = _CLOSING_TAG.match(text, max(text.rfind("</"), 0))
    if tag and (start := text.rfind(f"\n<{tag[1]}")) >= 0:
        return text[: start + 1] + _without_first_element(text[start + 1 :])
    return text
