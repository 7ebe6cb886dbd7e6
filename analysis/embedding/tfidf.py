"""TF-IDF of runs of characters, which needs no model and suits any language."""

import unicodedata
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, Self
from zlib import crc32

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, model_validator

from analysis.embedding.pretrained import filled_cells

if TYPE_CHECKING:  # the web server and every worker load this module, and few need scipy
    from scipy.sparse import csr_matrix

TFIDF = "tfidf"
LENGTHS = range(2, 6)
MOST_TERMS = 20_000
TEXTS_AT_ONCE = 2_000  # which bounds the memory on the way


class Tfidf(BaseModel):
    """A term is two to five characters of a word in lower case, with a space at each end.

    It is known by the CRC-32 of its UTF-8. A text's value for a term is (1 + log count) times the
    term's weight, and its vector has length 1. These are the numbers of scikit-learn's
    ``TfidfVectorizer``, which would count every text again for each split of the cases.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    kind: Literal["tfidf"] = "tfidf"
    column: str
    terms: tuple[int, ...] = ()
    weights: tuple[float, ...] = ()

    @model_validator(mode="after")
    def _terms_have_weights(self) -> Self:
        if len(self.terms) != len(self.weights) or len(set(self.terms)) < len(self.terms):
            raise ValueError("each term is listed once, and needs a weight")
        return self

    @property
    def name(self) -> str:
        return "TF-IDF"

    def fit(self, cases: pd.DataFrame, most_terms: int = MOST_TERMS) -> Self:
        """Learn which terms most of these texts hold, and how rare each is."""
        texts = filled_cells(cases, self.column).values()
        held = [_counts(str(text))[0] for text in texts]
        terms, holders = np.unique(np.concatenate([_NO_TERMS, *held]), return_counts=True)
        kept = np.sort(np.argsort(-holders, kind="stable")[:most_terms])
        weights = 1 + np.log((1 + len(texts)) / (1 + holders[kept]))
        return self.model_copy(
            update={"terms": (*terms[kept].tolist(),), "weights": (*weights.round(4).tolist(),)}
        )

    def vectors(self, cases: pd.DataFrame) -> "csr_matrix":
        """Shape (n_cases, n_terms), with zeros for a blank."""
        from scipy.sparse import vstack

        filled = filled_cells(cases, self.column)
        texts = [str(filled.get(case, "")) for case in range(len(cases))]
        starts = range(0, max(len(texts), 1), TEXTS_AT_ONCE)
        parts = [self._rows(texts[start : start + TEXTS_AT_ONCE]) for start in starts]
        return vstack(parts, format="csr")

    def _rows(self, texts: list[str]) -> "csr_matrix":
        from scipy.sparse import csr_matrix

        terms, counts = zip(_counts(""), *map(_counts, texts), strict=True)
        found = pd.Index(self.terms, dtype=np.uint32).get_indexer(np.concatenate(terms))
        owners = np.repeat(np.arange(len(texts)), [len(own) for own in terms[1:]])[found >= 0]
        places = found[found >= 0]
        values = np.concatenate(counts)[found >= 0] * np.array(self.weights, np.float32)[places]
        values /= np.sqrt(np.bincount(owners, values**2, len(texts)))[owners]
        ends = np.searchsorted(owners, np.arange(len(texts) + 1))
        return csr_matrix((values, places, ends), shape=(len(texts), len(self.terms)))


_NO_TERMS = np.empty(0, np.uint32)


@lru_cache(maxsize=10_000)
def _counts(text: str) -> tuple[np.ndarray, np.ndarray]:
    """The text's terms, and 1 + log count for each."""
    words = unicodedata.normalize("NFKC", text).lower().split()
    terms, counts = np.unique(np.concatenate([_NO_TERMS, *map(_terms, words)]), return_counts=True)
    return terms, (1 + np.log(counts)).astype(np.float32)


@lru_cache(maxsize=50_000)
def _terms(word: str) -> np.ndarray:
    padded = f" {word} "
    runs = (padded[start : start + n] for n in LENGTHS for start in range(len(padded) - n + 1))
    return np.fromiter((crc32(run.encode()) for run in runs), np.uint32)
