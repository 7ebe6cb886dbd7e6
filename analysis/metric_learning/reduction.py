"""A text or picture column's vectors, reduced to their principal components."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from analysis.embedding import Embedding, Tfidf
from analysis.embedding.pretrained import filled_cells

# Components are sought among this many of the cases, which keeps time and memory bounded.
MOST_SPANNING = 2_000
# The leading components hardly use TF-IDF's rarer terms, and a file holds a weight for each.
TERMS_FOR_LEADING = 4_000
NEGLIGIBLE = 1e-6  # of the first component's variance

# For each of a column's embeddings, a weight for each dimension: little-endian float32, in base64.
Weights = tuple[str, ...]


class Reduction:
    """The principal components of a column, from the cases that have a value in it.

    It keeps the ``most`` leading ones, or all.
    Several embeddings stand side by side, each scaled to the same total variance.

    Attributes
    ----------
    embeddings : tuple of Embedding
        Fitted to these cases.
    size : int
        How many components there are: none if the cases are all the same.
    """

    def __init__(
        self, embeddings: Sequence[Embedding], cases: pd.DataFrame, most: int | None = None
    ) -> None:
        self._is_known = has_value(cases, embeddings[0].column)
        self._known = known = cases[self._is_known]
        self._spanning = known.iloc[:: ceil(len(known) / MOST_SPANNING) or 1]
        self.embeddings = tuple(
            one.fit(known, TERMS_FOR_LEADING) if most and isinstance(one, Tfidf) else one.fit(known)
            for one in embeddings
        )
        self._vectors = [_centred(one.vectors(self._spanning)) for one in self.embeddings]
        grams = [_double_centred(_products(own, own)) for own in self._vectors]
        self._scales = [1 / gram.trace() if gram.trace() > 1e-9 else 0.0 for gram in grams]
        gram = np.tensordot(self._scales, grams, 1)
        variances, loadings = _leading(gram, most or len(gram))
        self.size = len(variances)
        self._places, self._duals = loadings * np.sqrt(variances), loadings / np.sqrt(variances)

    def coordinates(self) -> np.ndarray:
        """Of the cases that it was given, shape (n_cases, size). A blank is put at the mean, 0."""
        places = self._places
        if len(self._known) > len(self._spanning):
            parts = zip(self.embeddings, self._vectors, self._scales, strict=True)
            products = sum(s * _products(one.vectors(self._known), own) for one, own, s in parts)
            places = products @ self._duals
            places -= places.mean(axis=0)
        coordinates = np.zeros((len(self._is_known), self.size))
        coordinates[self._is_known] = places
        return coordinates

    def weights(self, direction: np.ndarray) -> Weights:
        """What gives any case's place along a direction among the components, up to a constant."""
        dual = self._duals @ direction
        parts = zip(self._scales, self._vectors, strict=True)
        return tuple(
            b64encode((scale * (own.T @ dual)).astype("<f4")).decode() for scale, own in parts
        )


def project(
    embeddings: Sequence[Embedding], weights: Sequence[Weights], cases: pd.DataFrame
) -> np.ndarray:
    """The cases' vectors times each of the weights, and NaN for a blank: (n_cases, n_weights)."""
    is_known = has_value(cases, embeddings[0].column)
    values = np.where(is_known[:, None], np.zeros(len(weights)), np.nan)
    if not is_known.any():
        return values
    for embedding, texts in zip(embeddings, zip(*weights, strict=True), strict=True):
        vectors = embedding.vectors(cases[is_known])
        rows = list(map(read_weights, texts))
        if any(len(row) != vectors.shape[1] for row in rows):
            raise ValueError(f"The weights of {embedding.column!r} do not fit its vectors.")
        values[is_known] += vectors @ np.array(rows, dtype=float).T
    return values


def read_weights(text: str) -> np.ndarray:
    return np.frombuffer(b64decode(text, validate=True), "<f4")


def pretrained_points(columns: Sequence[Sequence[Embedding]], cases: pd.DataFrame) -> np.ndarray:
    """Points whose distances rank pairs as the cosine does, with nothing learned from answers.

    Each column counts equally. TF-IDF is read only where a column has no other vectors.
    """
    parts = []
    for embeddings in columns:
        chosen = [one for one in embeddings if not isinstance(one, Tfidf)]
        if chosen:
            vectors = [one.vectors(cases).astype(float) for one in chosen]
            points = np.hstack(
                [own / np.linalg.norm(own, axis=1, keepdims=True).clip(1e-12) for own in vectors]
            )
        else:
            points = Reduction(embeddings, cases).coordinates()
        parts.append(points / (np.sqrt(points.var(axis=0).sum()) or 1))
    return np.hstack(parts)


def has_value(cases: pd.DataFrame, column: str) -> np.ndarray:
    return np.isin(np.arange(len(cases)), list(filled_cells(cases, column)))


def _centred(vectors: Any) -> Any:
    """Dense vectors may lie far from the origin. Sparse ones never do, and must stay sparse."""
    if sparse.issparse(vectors) or not len(vectors):
        return vectors
    return vectors - vectors.mean(axis=0, dtype=float)


def _products(vectors: Any, others: Any) -> np.ndarray:
    dense = others.T.toarray(order="C") if sparse.issparse(others) else others.T
    return np.asarray(vectors @ dense, dtype=float)


def _double_centred(gram: np.ndarray) -> np.ndarray:
    gram = gram - gram.sum(axis=0) / max(len(gram), 1)
    return gram - gram.sum(axis=1, keepdims=True) / max(len(gram), 1)


def _leading(gram: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues and vectors, the largest first, with signs that no rounding decides."""
    if not gram.any():
        return np.empty(0), np.empty((len(gram), 0))
    if most < len(gram):
        values, vectors = linalg.eigh(gram, subset_by_index=(len(gram) - most, len(gram) - 1))
    else:
        values, vectors = np.linalg.eigh(gram)
    kept = np.flatnonzero(values > NEGLIGIBLE * values[-1])[::-1]
    vectors = vectors[:, kept]
    return values[kept], vectors * np.where((vectors**3).sum(axis=0) < -1e-9, -1, 1)
