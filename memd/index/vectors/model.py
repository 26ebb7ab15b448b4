"""Where a model comes from, and the folder in which memd keeps its copy and its vectors."""

import hashlib
import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memd.entries.model import digest
from memd.errors import UnavailableError
from memd.host import files
from memd.host.settings import DEFAULT_MODEL

TOKENIZER = "tokenizer.json"
GRAPH = "model.onnx"
VECTORS = "vectors.db"
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_VERSION = "1"  # raise it with any change to how vectors are made, or to the checksums below

# The commit of the default model, and the checksums of its files.
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_SHA256 = {
    TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    _GRAPHS[0]: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}


@dataclass(frozen=True)
class Model:
    """A model by its name on Hugging Face, or by the path of a folder."""

    name: str
    folder: Path

    @classmethod
    def named(cls, name: str, parent: Path) -> Model:
        """The model that a setting names. A local one gets a new identity if its graph changes."""
        source = _local(name)
        stamps = [files.stamp(source / file) or "" for file in _GRAPHS] if source else []
        return cls(name, parent / digest(_VERSION, name, *stamps))

    @property
    def installed(self) -> Path:
        """Holds the tokenizer and the graph. It appears whole or not at all."""
        return self.folder / "model"

    def install(self) -> None:
        """Fetch the model, and store it in the form that takes the least memory to run."""
        import onnxruntime

        source = _local(self.name)
        tokenizer, graph = _find(source) if source else _download(self.name)
        files.make_folder(self.folder, 0o700)
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            staged = Path(scratch, "model")
            staged.mkdir()
            shutil.copyfile(tokenizer, staged / TOKENIZER)
            options = onnxruntime.SessionOptions()
            options.graph_optimization_level = (
                onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
            )
            options.optimized_model_filepath = str(staged / GRAPH)
            # Weights in a file of their own are mapped, not copied.
            options.add_session_config_entry(
                "session.optimized_model_external_initializers_file_name", "weights"
            )
            onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
            staged.rename(self.installed)


def _local(name: str) -> Path | None:
    return Path(os.path.expanduser(name)) if name.startswith(("/", "~")) else None


def _find(folder: Path) -> tuple[Path, Path]:
    graph = next((folder / name for name in _GRAPHS if (folder / name).is_file()), None)
    if graph is None or not (folder / TOKENIZER).is_file():
        raise UnavailableError(f"the folder must hold {TOKENIZER} and {' or '.join(_GRAPHS)}")
    return folder / TOKENIZER, graph


def _download(repository: str) -> tuple[Path, Path]:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    from huggingface_hub import errors, hf_hub_download

    try:
        if repository == DEFAULT_MODEL:
            return _download_pinned(TOKENIZER), _download_pinned(_GRAPHS[0])
        tokenizer = Path(hf_hub_download(repository, TOKENIZER))
        for name in _GRAPHS:
            # Only the hub's answer that a file does not exist leads to the next one. After any
            # other error, that would put different weights under the same identity.
            with suppress(errors.RemoteEntryNotFoundError):
                return tokenizer, Path(hf_hub_download(repository, name))
    except errors.LocalEntryNotFoundError as error:
        raise UnavailableError("it cannot be downloaded from Hugging Face") from error
    raise UnavailableError(f"it has none of {', '.join(_GRAPHS)}")


def _download_pinned(name: str) -> Path:
    """A checked file of the default model. It is public, so the user's token is not sent."""
    from huggingface_hub import hf_hub_download

    path = Path(hf_hub_download(DEFAULT_MODEL, name, revision=_REVISION, token=False))
    if hashlib.sha256(path.read_bytes()).hexdigest() != _SHA256[name]:
        path.resolve().unlink()  # so that the next attempt downloads it again
        raise UnavailableError(f"the downloaded {name} has the wrong checksum")
    return path
