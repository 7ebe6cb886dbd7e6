"""Texts and pictures as vectors. Needs no Django, and loads no model until one has to run."""

from typing import Annotated, TypeAlias

from pydantic import Field

from analysis.embedding.pretrained import ModelUnavailable, Pretrained
from analysis.embedding.tfidf import Tfidf

Embedding: TypeAlias = Annotated[Pretrained | Tfidf, Field(discriminator="kind")]

__all__ = ["Embedding", "ModelUnavailable", "Pretrained", "Tfidf"]
