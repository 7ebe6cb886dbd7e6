"""Communities and Crime, by M. Redmond, from the UCI Machine Learning Repository."""

from pathlib import Path

from survey.datasets import sources

URL = "https://archive.ics.uci.edu/ml/machine-learning-databases/communities/communities.data"
SHA256 = "09e0b5c07eae24c1efab19b2edee05e160e7f5743b6f31e31eec3d73624da2ea"


def crime_path() -> Path:
    """The file as published: no header, and `?` for a missing value."""
    if path := sources.locate("crime/communities.data", url=URL, sha256=SHA256):
        return path
    raise sources.Unavailable(
        f"Communities and Crime could not be fetched. Save {URL} in DIR/crime/, "
        "and set LIKEWISE_DATA=DIR."
    )
