"""Labelled sets for the relevance benchmark, and the two rankers that memd is compared with."""

import ast
import json
import random
import re
import sqlite3
import sysconfig
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import tantivy

Ranker = Callable[[str], list[str]]
DEPTH = 10
_PACKAGES = ("asyncio", "email", "http", "importlib", "json", "logging", "unittest", "urllib")


class Document(msgspec.Struct):
    """A line of `corpus.jsonl`."""

    id: str = msgspec.field(name="_id")
    text: str
    title: str = ""
    date: str = ""

    def note(self) -> str:
        """The document as an ordinary note."""
        fields = {"title": self.title, "date": self.date}
        header = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items() if value)
        return f"---\n{header}---\n{self.text}\n" if header else f"{self.text}\n"


class Question(NamedTuple):
    """A query, with the ids of the documents that answer it."""

    text: str
    answers: set[str]


class Corpus(NamedTuple):
    """Documents that are indexed and searched together."""

    set_name: str
    documents: list[Document]
    questions: list[Question]


def read_corpora(data: Path) -> Iterator[Corpus]:
    """Every `SET/CORPUS/` folder, in the BEIR layout."""
    lines = msgspec.json.Decoder(Document).decode_lines
    for qrels in sorted(data.glob("*/*/qrels.tsv")):
        answers = defaultdict(set)
        for query, document, _ in map(str.split, qrels.read_text().splitlines()[1:]):
            answers[query].add(document)
        queries = lines(qrels.with_name("queries.jsonl").read_bytes())
        yield Corpus(
            qrels.parent.parent.name,
            lines(qrels.with_name("corpus.jsonl").read_bytes()),
            [Question(each.text, answers[each.id]) for each in queries],
        )


def code_corpus() -> Corpus:
    """Functions of Python's standard library, each sought by its docstring's first sentence."""
    library = Path(sysconfig.get_path("stdlib"))
    paths = [path for folder in (".", *_PACKAGES) for path in (library / folder).glob("*.py")]
    functions = {}
    for node in (node for path in sorted(paths) for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.FunctionDef) and (doc := ast.get_docstring(node)) and node.body[2:]:
            words = re.split(r"(?<=\.)\s|\n\n", doc)[0].split()
            del node.body[0]
            if 4 <= len(words) <= 25 and len(code := ast.unparse(node)) < 2000:
                functions[" ".join(words)] = f"```python\n{code}\n```"
    chosen = list(enumerate(random.Random(0).sample(list(functions.items()), 1200)))
    return Corpus(
        "code",
        [Document(str(number), code) for number, (_, code) in chosen],
        [Question(sentence, {str(number)}) for number, (sentence, _) in chosen[:400]],
    )


def fts5(documents: list[Document]) -> Ranker:
    """SQLite's FTS5, stemmed, with any word matching."""
    database = sqlite3.connect(":memory:")
    database.execute(
        "CREATE VIRTUAL TABLE notes USING fts5(id UNINDEXED, text, tokenize='porter unicode61')"
    )
    rows = [(each.id, f"{each.title}\n{each.text}") for each in documents]
    database.executemany("INSERT INTO notes VALUES (?, ?)", rows)

    def search(query: str) -> list[str]:
        any_word = " OR ".join(f'"{word}"' for word in _words(query))
        best = "SELECT id FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT ?"
        return [found for (found,) in database.execute(best, (any_word, DEPTH))]

    return search


def plain_bm25(documents: list[Document]) -> Ranker:
    """Tantivy as it comes, stemmed, with any word matching."""
    builder = tantivy.SchemaBuilder().add_text_field("id", stored=True)
    index = tantivy.Index(builder.add_text_field("text", tokenizer_name="en_stem").build())
    with index.writer(num_threads=1) as writer:
        for each in documents:
            writer.add_document(tantivy.Document(id=each.id, text=f"{each.title}\n{each.text}"))
    index.reload()
    searcher = index.searcher()

    def search(query: str) -> list[str]:
        found = searcher.search(index.parse_query(" ".join(_words(query)), ["text"]), DEPTH)
        return [searcher.doc(address)["id"][0] for _, address in found.hits]

    return search


def _words(query: str) -> list[str]:
    return re.findall(r"[^\W_]+", query.lower())
