"""How well a running daemon ranks, also when a query has a typo.

python -m benchmarks.relevance DATA [--code] [--vectors FOLDER]
"""

import argparse
import math
import random
import re
import string
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.harness import Memd, scratch_memd
from benchmarks.relevance import sets
from benchmarks.relevance.sets import DEPTH, Corpus, Ranker


class Quality(NamedTuple):
    """How good one answer is."""

    ndcg: float
    recall_5: float
    recall_10: float


@contextmanager
def serving(corpus: Corpus, vectors: Path) -> Iterator[Memd]:
    """A daemon with default settings and the corpus as its only vault, indexed and embedded."""
    with scratch_memd() as memd:
        notes = memd.folder / "notes"
        notes.mkdir()
        memd.keep_vectors_in(vectors)
        for document in corpus.documents:
            (notes / f"{document.id}.md").write_text(document.note(), "utf-8")
        memd.memctl("vault", "add", notes, "--global")
        memd.await_vectors()
        yield memd


def quality(found: list[str], answers: set[str]) -> Quality:
    """Every answer counts the same, and no result scores 0."""
    gains = [1 / math.log2(rank + 2) for rank in range(DEPTH)]
    gain = sum(each for each, document in zip(gains, found, strict=False) if document in answers)
    recalls = (len(answers.intersection(found[:depth])) / len(answers) for depth in (5, 10))
    return Quality(gain / sum(gains[: len(answers)]), *recalls)


def with_typo(query: str) -> str:
    """Drop, add, change or swap a letter in one word of five letters or more."""
    chance = random.Random(query)
    if not (words := list(re.finditer(r"[A-Za-z]{5,}", query))):
        return query
    word = chance.choice(words)
    at = chance.randrange(word.start(), word.end() - 1)
    first, second = query[at], query[at + 1]
    other = chance.choice(string.ascii_lowercase.replace(first.lower(), ""))
    slips = {second, other + first + second, other + second, second + first} - {first + second}
    return query[:at] + chance.choice(sorted(slips)) + query[at + 2 :]


def rankers(corpus: Corpus, memd: Memd) -> dict[str, Ranker]:
    """Everything that is compared."""

    def search(query: str, **options: str) -> list[str]:
        return [Path(hit["path"]).stem for hit in memd.search(query, limit=DEPTH, **options)]

    return {
        "FTS5, any word": sets.fts5(corpus.documents),
        "plain BM25": sets.plain_bm25(corpus.documents),
        "memd, keyword": lambda query: search(query, mode="keyword"),
        "memd, keyword, a typo": lambda query: search(with_typo(query), mode="keyword"),
        "memd": search,
        "memd, a typo": lambda query: search(with_typo(query)),
    }


def measure(corpora: list[Corpus], vectors: Path) -> None:
    """Print a table of ranking quality."""
    qualities: dict[str, dict[str, list[Quality]]] = defaultdict(lambda: defaultdict(list))
    for corpus in corpora:
        with serving(corpus, vectors) as memd:
            for name, ranker in rankers(corpus, memd).items():
                for text, answers in corpus.questions:
                    qualities[name][corpus.set_name].append(quality(ranker(text), answers))

    names = list(dict.fromkeys(corpus.set_name for corpus in corpora))
    _print_head("nDCG@10 / recall@5 / recall@10", *names, "mean nDCG@10")
    for name, by_set in qualities.items():
        means = [list(map(fmean, zip(*each, strict=True))) for each in by_set.values()]
        cells = [" / ".join(f"{value:.3f}" for value in each) for each in means]
        _print_row(name, *cells, f"{fmean(each[0] for each in means):.3f}")


def _print_head(*cells: str) -> None:
    print()
    _print_row(*cells)
    _print_row(*["---"] * len(cells))


def _print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|")


def main() -> None:
    """Read the command line and measure."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds SET/CORPUS/ folders in the BEIR layout")
    parser.add_argument("--code", action="store_true", help="also search Python's own library")
    parser.add_argument("--vectors", type=Path, help="keeps the vectors for the next run")
    options = parser.parse_args()
    if not (corpora := list(sets.read_corpora(options.data))):
        parser.error(f"{options.data} holds no SET/CORPUS/qrels.tsv")
    with tempfile.TemporaryDirectory() as scratch:
        vectors = options.vectors or Path(scratch)
        measure(corpora, vectors)
        if options.code:
            measure([sets.code_corpus()], vectors)


if __name__ == "__main__":
    main()
