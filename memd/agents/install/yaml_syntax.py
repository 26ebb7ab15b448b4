"""Edits the lists of Aider's flat YAML settings, and leaves all other text as it is."""

import json

import yaml

BLANK = ""


def load(text: str) -> object:
    """The settings, each as a list: Aider takes a lone value for a list of one."""
    try:
        data = yaml.load(text, yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"invalid YAML at line {mark.line + 1 if mark else 1}") from error
    if not isinstance(data, dict):
        return data
    return {key: [v] if v and isinstance(v, str) else v or [] for key, v in data.items()}


def put(text: str, path: tuple[str | int, ...], value: object) -> str:
    """Add a setting, or set an item of one. The index past the end appends."""
    rendered = json.dumps(value, ensure_ascii=False)  # JSON is YAML
    if len(path) == 1:
        separator = "\n" if text and not text.endswith("\n") else ""
        return f"{text}{separator}{path[0]}: {rendered}\n"
    _, node = _setting(text, path[0])
    start, end = _span(node)
    items, index = _items(node), int(path[1])
    if index < len(items):
        start, end = _span(items[index])
        return text[:start] + rendered + text[end:]
    if not items:
        space = " " if text[start - 1] == ":" else ""
        return f"{text[:start]}{space}[{rendered}]{text[end:]}"
    if isinstance(node, yaml.ScalarNode):
        return (
            f"{text[:start]}[{json.dumps(node.value, ensure_ascii=False)}, {rendered}]{text[end:]}"
        )
    last_start, last_end = _span(items[-1])
    if text[start] == "[":
        return f"{text[:last_end]}, {rendered}{text[last_end:]}"
    dash = text[text.rfind("\n", 0, last_start) + 1 : last_start]
    at = _line_end(text, last_end)
    return f"{text[:at]}\n{dash}{rendered}{text[at:]}"


def drop(text: str, path: tuple[str | int, ...]) -> str:
    """Remove a setting, or an item of one."""
    key, node = _setting(text, path[0])
    if len(path) == 1:
        return _without_lines(text, _span(key)[0], _span(node)[1])
    items, index = _items(node), int(path[1])
    start, end = _span(items[index])
    if isinstance(node, yaml.SequenceNode) and not node.flow_style:
        return _without_lines(text, start, end)
    gap = text[_span(items[index - 1])[1] : start] if index else ""
    if gap.strip() == ",":
        return text[: start - len(gap)] + text[end:]
    return text[:start] + text[end:].removeprefix(",").lstrip(" ")


def _setting(text: str, name: str | int) -> tuple[yaml.Node, yaml.Node]:
    root = yaml.compose(text, yaml.BaseLoader)
    pairs: list[tuple[yaml.Node, yaml.Node]] = root.value if root else []
    return next(pair for pair in reversed(pairs) if pair[0].value == name)


def _items(node: yaml.Node) -> list[yaml.Node]:
    if isinstance(node, yaml.SequenceNode):
        return list(node.value)
    return [node] if node.value else []


def _span(node: yaml.Node) -> tuple[int, int]:
    return node.start_mark.index, node.end_mark.index


def _line_end(text: str, position: int) -> int:
    return (text + "\n").index("\n", position)


def _without_lines(text: str, start: int, end: int) -> str:
    return text[: text.rfind("\n", 0, start) + 1] + text[_line_end(text, end) + 1 :]
