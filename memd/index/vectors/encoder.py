"""Runs the model. A passage gets one vector as a whole, and one for each span of a few tokens."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray

from memd.index.vectors.model import GRAPH, TOKENIZER
from memd.index.vectors.store import Embedding

Floats = NDArray[np.float32]

_PASSAGE_TOKENS = 256
_QUERY_TOKENS = 64
_LONGEST_QUERY = 1000  # characters, which is more than that many tokens can hold
_SPAN_TOKENS = 8
_BLOCK = 128  # this many spans, as floats, fit in the processor's cache
_LEAST_WEIGHT = 0.02
_UNRELATED = (
    "The build fails when the cache folder is missing.",
    "She planted tomatoes along the garden wall.",
    "Interest rates rose for the third quarter running.",
    "Who scored the winning goal last night?",
)


class QueryEmbedding(NamedTuple):
    """A query as unit vectors."""

    vector: Floats
    signs: bytes  # the sign bits of a vector in which the query's rare words weigh the most
    tokens: Floats  # a row for each token of a weighted word
    weights: Floats  # one for each of those rows; they sum to 1
    baseline: float  # the cosine that this model gives to unrelated texts

    def cosines(self, vectors: Floats) -> Floats:
        return self._rescaled(vectors @ self.vector)

    def cosine(self, other: QueryEmbedding) -> float:
        return float(self.cosines(other.vector))

    def token_matches(self, passages: Sequence[Embedding]) -> Floats:
        """For each passage, the weighted mean cosine of each query token with its nearest span."""
        width, size = len(self.vector), len(passages[0].signs)
        packed = np.frombuffer(b"".join(each.spans for each in passages), np.uint8)
        bits = np.unpackbits(packed.reshape(-1, size), axis=1, count=width)
        columns = np.ascontiguousarray(self.tokens.T)
        products = [bits[at : at + _BLOCK] @ columns for at in range(0, len(bits), _BLOCK)]
        starts = np.cumsum([0, *(len(each.spans) // size for each in passages[:-1])])
        nearest = np.maximum.reduceat(np.concatenate(products), starts)
        # The bits stand for -1 and 1, so a span's norm is the square root of its width.
        return self._rescaled((2 * nearest - self.tokens.sum(axis=1)) @ self.weights / width**0.5)

    def _rescaled(self, cosines: Floats) -> Floats:
        return (cosines - self.baseline) / (1 - self.baseline)


class Encoder:
    """An installed model. Any thread may use it."""

    def __init__(self, folder: Path) -> None:
        tokenizers.set_max_threads(1)
        self._tokenizer = tokenizers.Tokenizer.from_file(folder / TOKENIZER).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(
            folder / GRAPH, options, ["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]

    def embed_passage(self, passage: str) -> Embedding:
        tokens = self._run(self._ids(passage, _PASSAGE_TOKENS))
        whole = tokens.mean(axis=0)
        spans = np.add.reduceat(tokens, np.arange(0, len(tokens), _SPAN_TOKENS))
        vector = np.round(whole * 127 / np.abs(whole).max()).astype(np.int8)
        return Embedding(_signs(whole), vector.tobytes(), _signs(spans))

    def embed_query(
        self, query: str, word_weights: Mapping[str, float], most_tokens: int = _QUERY_TOKENS
    ) -> QueryEmbedding:
        """Embed a search. `word_weights` says, from 0 to 1, how much each of its words counts."""
        ids = self._ids(query[:_LONGEST_QUERY], most_tokens)
        tokens = self._run(ids)
        by_token = {
            token: weight
            for word, weight in islice(word_weights.items(), _QUERY_TOKENS)
            for token in self._ids(word, _QUERY_TOKENS, special_tokens=False)
        }
        weights = np.array([by_token.get(token, 0) for token in ids], np.float32)
        if not weights.any():
            weights += 1
        return QueryEmbedding(
            _unit(tokens.mean(axis=0)),
            _signs((weights + _LEAST_WEIGHT) @ tokens),
            _unit(tokens[weights > 0]),
            weights[weights > 0] / weights.sum(),
            self.baseline,
        )

    def as_query(self, vector: Floats) -> QueryEmbedding:
        """A query that has one vector for its whole text, and none for single tokens."""
        unit, weights = _unit(vector), np.ones(1, np.float32)
        return QueryEmbedding(unit, _signs(unit), unit[None], weights, self.baseline)

    def knows(self, word: str) -> bool:
        """Whether the word is common enough to be a single token in the model's vocabulary."""
        return len(self._ids(word, 2, special_tokens=False)) == 1

    @cached_property
    def baseline(self) -> float:
        """The mean cosine of unrelated texts. Subtracting it gives all models one scale."""
        means = [self._run(self._ids(text, _QUERY_TOKENS)).mean(axis=0) for text in _UNRELATED]
        vectors = _unit(np.array(means))
        return float((vectors @ vectors.T)[np.triu_indices(len(means), 1)].mean())

    def _ids(self, text: str, most: int, *, special_tokens: bool = True) -> list[int]:
        return self._tokenizer.encode(
            text.encode(errors="replace").decode(),  # the tokenizer refuses a lone surrogate
            add_special_tokens=special_tokens,
            padding=None,
            truncation=tokenizers.Truncation(most),
        ).ids

    def _run(self, ids: list[int]) -> Floats:
        """Run the model on the token ids of a text, and return a vector for each token.

        Texts are never batched, as a quantised model's output varies a little with its batch.
        """
        row = np.array([ids], np.int64)
        inputs = {
            "input_ids": row,
            "attention_mask": np.ones_like(row),
            "token_type_ids": np.zeros_like(row),
        }
        output = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        if output.ndim != 3:
            raise ValueError("its first output is not a vector for each token")
        tokens: Floats = output[0]
        return tokens


def unit_vectors(stored: Sequence[bytes]) -> Floats:
    """Stored vectors as the rows of a matrix."""
    packed = np.frombuffer(b"".join(stored), np.int8)
    return _unit(packed.reshape(len(stored), -1 if stored else 0).astype(np.float32))


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return units


def _signs(vectors: Floats) -> bytes:
    """The sign bit of each dimension, padded to whole 64-bit words."""
    bits = np.zeros((*vectors.shape[:-1], -(-vectors.shape[-1] // 64) * 64), np.bool_)
    bits[..., : vectors.shape[-1]] = vectors > 0
    return np.packbits(bits).tobytes()
