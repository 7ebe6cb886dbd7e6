"""Public data sets, found in `LIKEWISE_DATA` or fetched, checked by hash and cached. No Django."""

from survey.datasets.compas import COMPAS_COLUMNS, COMPAS_CREDIT, compas_cases, compas_table
from survey.datasets.crime import crime_path
from survey.datasets.published import PUBLISHED_CREDIT, published_judgments
from survey.datasets.sources import Unavailable

__all__ = [
    "COMPAS_COLUMNS",
    "COMPAS_CREDIT",
    "PUBLISHED_CREDIT",
    "Unavailable",
    "compas_cases",
    "compas_table",
    "crime_path",
    "published_judgments",
]
