"""Twins: cases that share a text or picture. A fit that saw one has as good as seen the others."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from analysis.embedding import Embedding, Pretrained
from analysis.metric_learning.features import read_levels

# A text that more of the cases share is only a category, which new cases will have too.
LARGEST_SHARE = 0.1
# Vectors this near, as a share of their spread, differ only by how they were batched.
RESOLUTION = 1e-3


def find_twins(embeddings: Mapping[str, Sequence[Embedding]], cases: pd.DataFrame) -> np.ndarray:
    """A number for each case, from 0 in their order, which twins share.

    Equal vectors count too, so two files of one picture are twins whatever their names.
    """
    twins = np.arange(len(cases))
    for labels in _contents(embeddings, cases):
        twins = _joined(twins, labels)
    return twins


def equal_rows(points: np.ndarray) -> np.ndarray:
    """The same for cases that are known only by their vectors."""
    return _joined(np.arange(len(points)), _fingerprints(points))


def _contents(
    embeddings: Mapping[str, Sequence[Embedding]], cases: pd.DataFrame
) -> Iterator[np.ndarray]:
    """Each way of telling contents apart, as a number for each case, or −1 for a blank."""
    for column, own in embeddings.items():
        texts = pd.Series([" ".join(one.casefold().split()) for one in read_levels(cases, column)])
        yield pd.factorize(texts.where(texts != ""))[0]
        for embedding in (one for one in own if isinstance(one, Pretrained)):
            yield np.where(texts != "", _fingerprints(embedding.vectors(cases)), -1)


def _fingerprints(points: np.ndarray) -> np.ndarray:
    shadows = points @ np.random.default_rng(0).normal(size=(points.shape[1], 4))
    cells = np.round(shadows / (RESOLUTION * shadows.std(axis=0).max() or 1))
    return np.unique(cells, axis=0, return_inverse=True)[1]


def _joined(twins: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Also with those that share a label, wherever that makes no group too large."""
    count, known = len(twins), labels >= 0
    links = coo_array(
        (np.ones(known.sum()), (twins[known], count + labels[known])), (2 * count, 2 * count)
    )
    joined = connected_components(links, directed=False)[1][twins]
    is_small = np.bincount(joined)[joined] <= LARGEST_SHARE * count
    return pd.factorize(np.where(is_small, joined, -1 - twins))[0]
