"""Running pretrained models. This is the one module that needs the extra “embeddings”."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from PIL import Image, ImageOps
from sentence_transformers import SentenceTransformer
from sklearn.preprocessing import normalize
from transformers import AutoImageProcessor, AutoModel, logging

from analysis.embedding.pretrained import ModelUnavailable

PICTURES_AT_ONCE = 8

logging.disable_progress_bar()  # each would fill a worker's log


class Network(Protocol):
    revision: str

    def embed(self, values: Sequence[Any]) -> np.ndarray:
        """A vector of length 1 for each value."""


class TextNetwork:
    """A text too long for the model is read in pieces, whose vectors are averaged by length."""

    def __init__(self, model: str, revision: str) -> None:
        self.revision = revision
        self.model = SentenceTransformer(model, revision=revision, device="cpu")
        if self.model.tokenizer is None:
            raise ValueError("it is not a model of texts")

    def embed(self, values: Sequence[Any]) -> np.ndarray:
        owners, pieces, lengths = zip(*self.pieces(list(map(str, values))), strict=True)
        parts = self.model.encode(list(pieces), normalize_embeddings=True, show_progress_bar=False)
        sums = np.zeros((len(values), parts.shape[1]), np.float32)
        np.add.at(sums, list(owners), parts * np.array(lengths, np.float32)[:, None])
        return normalize(sums)

    def pieces(self, texts: Sequence[str]) -> Iterator[tuple[int, str, int]]:
        """Halve the texts until each piece fits. Gives its text's place, itself and its tokens."""
        prompt = self.model.prompts.get(self.model.default_prompt_name or "") or ""
        most_tokens = self.model.max_seq_length or math.inf
        waiting = list(enumerate(texts))
        while waiting:
            tokens = self.model.tokenizer([prompt + text for _, text in waiting], verbose=False)
            too_long = []
            for (owner, text), ids in zip(waiting, tokens["input_ids"], strict=True):
                if len(ids) <= most_tokens or len(text) == 1:
                    yield owner, text, len(ids)
                else:
                    too_long += [(owner, half) for half in _halves(text)]
            waiting = too_long


def _halves(text: str) -> tuple[str, str]:
    """Cut near the middle: after a line or a sentence if one ends there, or else a word."""
    middle, reach = len(text) // 2, len(text) // 8
    for mark in ("\n", ". ", "。", " "):
        if (found := text.rfind(mark, middle - reach, middle + reach)) > 0:
            return text[: found + 1], text[found + 1 :]
    return text[:middle], text[middle:]


class PictureNetwork:
    def __init__(self, model: str, revision: str) -> None:
        self.revision = revision
        self.processor = AutoImageProcessor.from_pretrained(model, revision=revision, backend="pil")
        if self.processor.do_center_crop:  # squeeze the whole picture in, and cut nothing off
            self.processor.size = self.processor.crop_size
        whole, loading = AutoModel.from_pretrained(
            model, revision=revision, dtype=torch.float32, output_loading_info=True
        )
        self.model = getattr(whole, "vision_model", whole)  # some have a half for texts
        # A classifier's files have no pooling layer, which would then be drawn at random.
        self.pools = not any("pooler" in name for name in loading["missing_keys"])

    @torch.inference_mode()
    def embed(self, values: Sequence[Any]) -> np.ndarray:
        """Each value is a path, or a file that is open."""
        parts = []
        for start in range(0, len(values), PICTURES_AT_ONCE):
            pictures = list(map(_upright, values[start : start + PICTURES_AT_ONCE]))
            output = self.model(**self.processor(images=pictures, return_tensors="pt"))
            parts.append(output.pooler_output if self.pools else output.last_hidden_state[:, 0])
        return normalize(torch.cat(parts).flatten(1).numpy())


def _upright(file: Any) -> Image.Image:
    """As a participant would see it, on a white page."""
    with Image.open(file) as stored:
        picture = ImageOps.exif_transpose(stored)
    if picture.has_transparency_data:
        page = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(page, picture.convert("RGBA"))
    return picture.convert("RGB")


def latest_revision(model: str) -> str:
    if Path(model).is_dir():
        return _folder_hash(Path(model))
    with _explained(model):
        return Path(hf_hub_download(model, "config.json")).parent.name


def load(kind: str, model: str, revision: str) -> Network:
    if Path(model).is_dir() and _folder_hash(Path(model)) != revision:
        raise ModelUnavailable(
            f"The folder “{model}” no longer holds the model that made the earlier vectors. Put "
            "that one back, and give the new one a folder of its own."
        )
    with _explained(model, f" --revision {revision}"):
        return TextNetwork(model, revision) if kind == "text" else PictureNetwork(model, revision)


@contextmanager
def _explained(model: str, options: str = "") -> Iterator[None]:
    try:
        yield
    except Exception as error:  # three libraries and their HTTP client each have their own
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        if Path(model).is_dir():
            why = f"The folder “{model}” does not hold a model that can be loaded ({cause})."
        elif Path(model).is_absolute():
            why = f"There is no folder “{model}” on this machine. Copy the model there."
        else:
            why = (
                f"The model “{model}” could not be loaded from the Hugging Face Hub ({cause}). "
                f"Check its name and the connection. Or run `hf download {model}{options}` on a "
                "machine that is online, and copy its folder ~/.cache/huggingface to this one."
            )
        raise ModelUnavailable(why) from error


def _folder_hash(folder: Path) -> str:
    """Hidden files are a download's or git's records, which differ between copies."""
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*")):
        if (folder / name).is_file() and "/." not in f"/{name}":
            with (folder / name).open("rb") as file:
                digest.update(name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
