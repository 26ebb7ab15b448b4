"""The part of embedding that runs in a worker process."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from memd.index.vectors.model import Model
from memd.index.vectors.store import Embedding
from memd.index.vectors.texts import Passage

if TYPE_CHECKING:
    from memd.index.vectors.encoder import Encoder


def embed_passages(passages: list[Passage], model_name: str, folder: str) -> list[Embedding]:
    """Embed the passages, after installing the model if that is needed."""
    encoder = _load(Model(model_name, Path(folder)))
    return [encoder.embed_passage(each.text) for each in passages]


@cache
def _load(model: Model) -> Encoder:
    from memd.index.vectors.encoder import Encoder

    if not model.installed.is_dir():
        model.install()
    return Encoder(model.installed)
