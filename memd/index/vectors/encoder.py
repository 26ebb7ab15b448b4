"""Runs the model. A passage gets one vector as a whole, and one for every few tokens of it."""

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
_LONGEST_QUERY = 1000  # characters: more than those tokens can hold
_SPAN_TOKENS = 8
_BLOCK = 128  # spans at a time, which stay in the processor's cache as floats
_LEAST_SHARE = 0.02
_UNRELATED = (
    "The build fails when the cache folder is missing.",
    "She planted tomatoes along the garden wall.",
    "Interest rates rose for the third quarter running.",
    "Who scored the winning goal last night?",
)


class Probe(NamedTuple):
    """A query as unit vectors."""

    whole: Floats
    signs: bytes  # of a vector in which the telling words count the most
    tokens: Floats  # a row for each token of a telling word
    shares: Floats  # how much each of those counts; 1 in all
    chance: float  # the cosine that this model gives to unrelated texts

    def compare(self, passages: Sequence[Embedding]) -> tuple[Floats, Floats]:
        """For each passage, its cosine, and how well its spans answer the tokens one by one."""
        width = len(self.whole)
        vectors = np.frombuffer(b"".join(each.vector for each in passages), np.int8)
        cosines = _unit(vectors.reshape(-1, width).astype(np.float32)) @ self.whole

        size = len(passages[0].signs)
        packed = np.frombuffer(b"".join(each.spans for each in passages), np.uint8)
        bits = np.unpackbits(packed.reshape(-1, size), axis=1, count=width)
        columns = np.ascontiguousarray(self.tokens.T)
        products = [bits[at : at + _BLOCK] @ columns for at in range(0, len(bits), _BLOCK)]
        starts = np.cumsum([0, *(len(each.spans) // size for each in passages[:-1])])
        nearest = np.maximum.reduceat(np.concatenate(products), starts)
        # The bits stand for -1 and 1, and a vector of those is as long as the root of its width.
        details = (2 * nearest - self.tokens.sum(axis=1)) @ self.shares / width**0.5
        return self._beyond_chance(cosines), self._beyond_chance(details)

    def _beyond_chance(self, cosines: Floats) -> Floats:
        return (cosines - self.chance) / (1 - self.chance)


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

    def embed(self, passage: str) -> Embedding:
        tokens = self._run(self._ids(passage, _PASSAGE_TOKENS))
        whole = tokens.mean(axis=0)
        spans = np.add.reduceat(tokens, np.arange(0, len(tokens), _SPAN_TOKENS))
        vector = np.round(whole * 127 / np.abs(whole).max()).astype(np.int8)
        return Embedding(_signs(whole), vector.tobytes(), _signs(spans))

    def probe(self, query: str, weights: Mapping[str, float]) -> Probe:
        """A query's vectors. `weights` says, from 0 to 1, how much each of its words tells."""
        ids = self._ids(query[:_LONGEST_QUERY], _QUERY_TOKENS)
        tokens = self._run(ids)
        by_token = {
            token: weight
            for word, weight in islice(weights.items(), _QUERY_TOKENS)
            for token in self._ids(word, _QUERY_TOKENS, framed=False)
        }
        shares = np.array([by_token.get(token, 0) for token in ids], np.float32)
        if not shares.any():
            shares += 1
        return Probe(
            _unit(tokens.mean(axis=0)),
            _signs((shares + _LEAST_SHARE) @ tokens),
            _unit(tokens[shares > 0]),
            shares[shares > 0] / shares.sum(),
            self._chance,
        )

    def probe_like(self, passage: Embedding) -> Probe:
        """The probe for a passage as a whole, without running the model."""
        whole = _unit(np.frombuffer(passage.vector, np.int8).astype(np.float32))
        return Probe(whole, passage.signs, whole[None], np.ones(1, np.float32), self._chance)

    def knows(self, word: str) -> bool:
        """Whether the word was common enough, where the model learnt, to be a single token."""
        return len(self._ids(word, 2, framed=False)) == 1

    @cached_property
    def _chance(self) -> float:
        """Some models put all texts close together. Measuring that lets one scale serve all."""
        means = [self._run(self._ids(text, _QUERY_TOKENS)).mean(axis=0) for text in _UNRELATED]
        vectors = _unit(np.array(means))
        return float((vectors @ vectors.T)[np.triu_indices(len(means), 1)].mean())

    def _ids(self, text: str, most: int, *, framed: bool = True) -> list[int]:
        return self._tokenizer.encode(
            text.encode(errors="replace").decode(),  # the tokenizer refuses a lone surrogate
            add_special_tokens=framed,
            padding=None,
            truncation=tokenizers.Truncation(most),
        ).ids

    def _run(self, ids: list[int]) -> Floats:
        # Never in batches: a quantised model's answer would depend on the rest of the batch.
        row = np.array([ids], np.int64)
        inputs = {
            "input_ids": row,
            "attention_mask": np.ones_like(row),
            "token_type_ids": np.zeros_like(row),
        }
        outputs = self._session.run(None, {name: inputs[name] for name in self._inputs})
        tokens: Floats = outputs[0][0]
        if tokens.ndim != 2:
            raise ValueError("its first output is not a vector for each token")
        return tokens


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return units


def _signs(vectors: Floats) -> bytes:
    """A bit for each dimension, filled up to whole 64-bit words."""
    bits = np.zeros((*vectors.shape[:-1], -(-vectors.shape[-1] // 64) * 64), np.bool_)
    bits[..., : vectors.shape[-1]] = vectors > 0
    return np.packbits(bits).tobytes()
