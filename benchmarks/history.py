"""How well and how fast memd searches real conversations.

    python -m benchmarks.history DATA [--times 10] [--meaning] [--vectors FOLDER]

DATA holds `questions.jsonl`, and transcripts as `AGENT/PROJECT/CONVERSATION.jsonl`. A question has
`project`, `question` and `conversations`, the ids of those that answer it.
"""

import argparse
import json
import re
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from math import inf
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
import psutil

from benchmarks.harness import BIN, PYTHON_PASS, McpClient, Memd, resident_mb, scratch_memd
from benchmarks.timing import figure, side_by_side, timed

_FOLDERS = {
    "claude-code": ".claude/projects/{project}",
    "codex": ".codex/sessions/2026/01/01",
    "gemini-cli": ".gemini/tmp/{project}/chats",
}
_CWD = re.compile(rb'"cwd": ?"[^"]*"')
_IDS = re.compile(rb'"(?:uuid|sessionId|turn_id|id)": ?"')
_SESSION = re.compile(rb'"sessionId": ?"[^"]*"')
_LONG_TRANSCRIPT_BYTES = 200_000_000
_CPU_SAMPLES = 40
_HEADING = "| Job | Time | Times its floor | CPU time |\n|---|---:|---:|---:|"


def lay_out(memd: Memd, data: Path, times: int) -> list[Path]:
    """Put the transcripts where their agents would, with one checkout for each project.

    Further copies get new ids. The first of them is joined into one transcript of 200 MB.
    """
    paths, long = [], memd.folder / ".claude/projects/long/long.jsonl"
    for agent, project, source in _sources(data):
        checkout = memd.folder / "src" / project
        if not checkout.exists():
            memd.run("git", "init", "-q", checkout)
        folder = memd.folder / _FOLDERS[agent].format(project=project)
        folder.mkdir(parents=True, exist_ok=True)
        if agent == "gemini-cli":
            (folder.parent / ".project_root").write_text(str(checkout))
        content = _CWD.sub(f'"cwd":"{checkout}"'.encode(), source.read_bytes())
        for copy in range(times):
            path = folder / (f"{copy}~{source.name}" if copy else source.name)
            text = _IDS.sub(rb"\g<0>%d~" % copy, content) if copy else content
            is_short = not long.exists() or long.stat().st_size < _LONG_TRANSCRIPT_BYTES
            if copy == 1 and agent == "claude-code" and is_short:
                path, text = long, _SESSION.sub(b'"sessionId":"long"', text) + b"\n"
                long.parent.mkdir(exist_ok=True)
            with path.open("ab") as file:
                file.write(text)
            paths.append(path)
    return list(dict.fromkeys(paths))


def decode_all(paths: list[Path]) -> None:
    """The floor for an import: msgspec decoding every line, on one core."""
    decode = msgspec.json.Decoder().decode
    for path in paths:
        with path.open("rb", buffering=1 << 20) as file:
            for line in file:
                with suppress(ValueError):
                    decode(line)


def import_all(memd: Memd, paths: list[Path]) -> list[str]:
    """Print the size of the first import. Returns table rows for it and for its floor."""
    started, cpu_at_start = time.perf_counter(), cpu_seconds(memd)
    decode_all(paths)
    decoded, cpu_decoded = time.perf_counter(), cpu_seconds(memd)
    imported = json.loads(memd.memctl("history", "import", "--json"))
    seconds, cpu = time.perf_counter() - decoded, cpu_seconds(memd) - cpu_decoded
    size = sum(path.stat().st_size for path in paths)
    turns = sum(each["turns"] for each in imported["recorded"])
    print(f"{size / 1e6:,.0f} MB in {len(paths):,} transcripts, {turns:,} turns", flush=True)
    floor = decoded - started
    return [
        _row("Decoding the JSON", floor, floor, cpu_decoded - cpu_at_start, "s"),
        _row("First import", seconds, floor, cpu, "s"),
    ]


def _row(job: str, wall: float, floor: float, cpu: float, unit: str) -> str:
    return f"| {job} | {figure(wall)} {unit} | {figure(wall / floor)} | {figure(cpu)} {unit} |"


def cpu_seconds(memd: Memd) -> float:
    """The CPU time so far of this process and the daemon, with their children that have ended."""
    return sum(sum(psutil.Process(pid).cpu_times()[:4]) for pid in (None, memd.pid()))


def accuracy(memd: Memd, questions: list[dict[str, Any]], mode: str) -> Iterator[str]:
    """How often a right conversation comes first, and among the first five.

    Choose between designs on the even questions, so that the odd ones can check the choice.
    """
    ranks = [_rank(memd, each, mode) for each in questions]
    for name, part in (("all", ranks), ("odd", ranks[::2]), ("even", ranks[1::2])):
        first, five = (fmean(rank <= most for rank in part) for most in (1, 5))
        yield f"  {name}: first {first:.3f}, in the first five {five:.3f}"


def _rank(memd: Memd, question: dict[str, Any], mode: str) -> float:
    memd.cwd = memd.folder / "src" / question["project"]
    reply = memd.memctl("search", "--json", "--mode", mode, "-n", "50", "--", question["question"])
    found = dict.fromkeys(h["conversation"].rpartition("~")[2] for h in json.loads(reply)["hits"])
    return next((n for n, each in enumerate(found, 1) if each in question["conversations"]), inf)


def speed(
    memd: Memd, server: McpClient, questions: list[dict[str, Any]], transcript: Path
) -> Iterator[str]:
    """A table row for each operation, with the start of Python as its floor."""
    texts = [each["question"] for each in questions]
    projects = [each["project"] for each in questions]
    memd.cwd = memd.folder / "src" / max(set(projects), key=projects.count)
    read = {"tool_name": "Read", "tool_input": {"file_path": "README.md"}}
    calls: dict[str, Callable[[str], object]] = {
        "python -c pass": lambda _: memd.run(*PYTHON_PASS),
        "Shell search": lambda text: memd.memctl("search", "--", text),
        "Prompt hook": lambda text: memd.hook(
            "prompt", prompt=text, transcript_path=str(transcript)
        ),
        "Hook after a tool call": lambda _: memd.hook("file", None, **read),
        "Prompt hook in Claude Code": lambda text: memd.hook(
            "prompt", server, prompt=text, transcript_path=str(transcript)
        ),
        "Hook after a tool call in Claude Code": lambda _: memd.hook("file", server, **read),
        "memctl history": lambda _: memd.memctl("history"),
        "Socket search": lambda text: memd.search(text, cwd=memd.cwd),
    }
    timings = side_by_side(calls, texts)
    # A new turn starts a short-lived worker to embed it, so memory is measured before any.
    print(f"Resident memory: {resident_mb(memd.pid()):.0f} MB")
    calls["New turn to searchable"] = lambda _: _add_turn(memd, transcript)
    floor = timings["python -c pass"].p50
    for name, call in calls.items():
        before = cpu_seconds(memd)
        alone = timed(call, texts[:_CPU_SAMPLES])
        cpu = (cpu_seconds(memd) - before) * 1000 / len(alone.times)
        yield _row(name, timings.get(name, alone).p50, floor, cpu, "ms")


def _add_turn(memd: Memd, transcript: Path) -> None:
    word = f"w{uuid.uuid4().hex}"
    line: dict[str, object] = {"type": "user", "uuid": word, "message": {"content": word}}
    line |= {"cwd": str(memd.cwd), "timestamp": datetime.now(UTC).isoformat()}
    with transcript.open("a") as file:
        file.write(f"\n{json.dumps(line)}\n")
    deadline = time.monotonic() + 120
    while not memd.search(f'"{word}"', cwd=memd.cwd, mode="keyword"):
        if time.monotonic() > deadline:
            raise SystemExit("a new turn did not become searchable")
        time.sleep(0.002)


def _sources(data: Path) -> Iterator[tuple[str, str, Path]]:
    for agent in _FOLDERS:
        for source in sorted((data / agent).rglob("*.json*")):
            if "subagents" not in source.parts:
                yield agent, source.relative_to(data / agent).parts[0], source


def main() -> None:
    """Import the data into a scratch home, and print the figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--times", type=int, default=1, help="copies of the data")
    parser.add_argument("--meaning", action="store_true", help="also search by meaning")
    parser.add_argument("--vectors", type=Path, help="a folder that keeps vectors between runs")
    options = parser.parse_args()
    questions = list(map(json.loads, (options.data / "questions.jsonl").read_text().splitlines()))
    with scratch_memd(meaning=False) as memd:
        paths = lay_out(memd, options.data, options.times)
        if options.vectors:
            memd.keep_vectors_in(options.vectors)
        memd.memd("start")
        rows = import_all(memd, paths)
        print("By keyword", *accuracy(memd, questions, "keyword"), sep="\n", flush=True)
        if options.meaning:
            memd.configure(meaning=True)
            memd.await_vectors()
            print("With meaning", *accuracy(memd, questions, "auto"), sep="\n", flush=True)
        largest = max((p for p in paths if ".claude" in p.parts), key=lambda p: p.stat().st_size)
        with memd.mcp(BIN / "memctl", "mcp") as server:
            rows += speed(memd, server, questions, largest)
        print(_HEADING, *rows, sep="\n")


if __name__ == "__main__":
    main()
