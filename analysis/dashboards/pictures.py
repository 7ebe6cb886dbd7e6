"""Cases' pictures on a map."""

import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.transforms import Affine2D
from PIL import Image

from analysis.dashboards.marks import case_link
from analysis.jobs.results import Result
from survey.domain.design.pictures import read_picture
from survey.models import CaseSet, Picture
from survey.rules.refusal import Refusal

SIDE_POINTS, SIDE_PIXELS = 36, 80


def pictured_column(result: Result) -> str | None:
    """The column whose pictures its map shows: one that the job used or else participants saw."""
    case_set, instrument = result.job.case_set, result.job.study.protocol.instrument
    if not (case_set.has_pictures and result.shows_pictures):
        return None
    pictures = {column.name for column in case_set.columns if column.type == "picture"}
    wanted = [*result.parameters["features"], *sorted(instrument.columns_ever_shown)]
    is_stored = case_set.pictures.exclude(file="").exists()
    return next((name for name in wanted if name in pictures and is_stored), None)


def picture_cases(axes: Axes, case_set: CaseSet, column: str, table: pd.DataFrame) -> None:
    """Cover as many of a map's points as fit. The table has each one's `case`, `x` and `y`."""

    @cache
    def read(key: str) -> np.ndarray | None:
        name = case_set.cases.get(key=key).values[column] or ""
        with suppress(Picture.DoesNotExist, Refusal):
            content = read_picture(case_set.pictures.get(name=name), SIDE_PIXELS)
            return np.asarray(Image.open(io.BytesIO(content)))
        return None

    axes.margins(0.1)
    axes.add_artist(_Pictures(axes, list(table["case"]), table[["x", "y"]].to_numpy(), read))


class _Pictures(Artist):
    """Which ones fit is known only as the chart is drawn, since a phone's is narrower."""

    zorder = 3

    def __init__(
        self,
        axes: Axes,
        keys: Sequence[str],
        points: np.ndarray,
        read: Callable[[str], np.ndarray | None],
    ) -> None:
        super().__init__()
        self._map, self._keys, self._points, self._read = axes, keys, points, read
        # A chart that is saved as a file loses this link, and with it the pictures' own.
        self.set(in_layout=False, url=case_link(""))

    def draw(self, renderer: Any) -> None:
        centres = self._map.transData.transform(self._points)
        is_free = np.ones(len(centres), dtype=bool)
        # The outermost first, since they show what the directions mean.
        for row in np.argsort(-np.linalg.norm(centres - centres.mean(axis=0), axis=1)):
            if not is_free[row] or (pixels := self._read(self._keys[row])) is None:
                continue
            size = np.array(pixels.shape[1::-1])
            scale = renderer.points_to_pixels(SIDE_POINTS) / size.max()
            is_free &= (abs(centres - centres[row]) > scale * size + 1).any(axis=1)
            place = Affine2D().translate(*(1 - size) / 2).scale(scale, -scale)
            image = AxesImage(self._map, interpolation="none", figure=self.figure, clip_on=False)
            image.set(data=pixels, transform=place.translate(*centres[row]))
            image.set_url(self.get_url() and case_link(self._keys[row]))
            image.draw(renderer)
