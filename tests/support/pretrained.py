"""The small pretrained models that tests use. Run this module to download them."""

from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
PICTURE_MODEL = "facebook/dinov2-small"
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def require_model(name):
    """Its name, if it is ready to run. Tests download nothing."""
    if not find_spec("sentence_transformers"):
        pytest.skip("needs the extra “embeddings”: run `make install`")
    from huggingface_hub import try_to_load_from_cache

    if not isinstance(try_to_load_from_cache(name, "model.safetensors"), str):
        pytest.skip(f"needs the model {name}: run `python -m tests.support.pretrained`")
    return name


def download(name):
    from huggingface_hub import snapshot_download

    wanted = ["*.json", "*.txt", "*.jinja", "model.safetensors"]
    snapshot_download(name, allow_patterns=wanted, ignore_patterns=["runs/*"])


if __name__ == "__main__":
    with ThreadPoolExecutor() as pool:
        list(pool.map(download, [TEXT_MODEL, PICTURE_MODEL, CHAT_MODEL]))
