from xml.etree import ElementTree

import pytest

from analysis.dashboards.drawing import draw_chart
from analysis.dashboards.layout import Chart


def chart_of(label):
    def draw(figure):
        axes = figure.subplots()
        axes.barh([label, "other"], [1, 2], label=label)
        axes.set_xticks([0, 2], [label, "two"])
        axes.set(title=label, xlabel=label)
        axes.annotate(label, (1, 1))
        figure.legend()

    return Chart("bars", "Bars", draw)


@pytest.mark.parametrize("is_narrow", [False, True])
def test_a_control_character_is_drawn_as_a_space(is_narrow):
    odd, plain = "a\vb\fc\x00d\x1be\x85f\uffffg\ud800h\ti", "a b c d e f g h i"
    drawn = draw_chart(chart_of(odd), "svg", mark="", is_narrow=is_narrow)
    ElementTree.fromstring(drawn)
    assert drawn == draw_chart(chart_of(plain), "svg", mark="", is_narrow=is_narrow)
