from xml.etree import ElementTree

import pytest

from analysis.dashboards.drawing import draw_chart, draw_with_links
from analysis.dashboards.layout import Chart
from analysis.dashboards.marks import link_cases
from tests.support.phone import faults_on_a_phone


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


def crowded(figure):
    for axes in figure.subplots(1, 3, sharey=True):
        points = axes.scatter([0, 1e6], [0, 1], c=[0, 1], label="A series with a long name")
        link_cases(points, ["a&b", "2"])
        axes.set_yticks([0, 1], ["A row whose name goes on for a good while", "Another"])
        axes.set_xlabel("A label that is a good deal wider than the screen of any phone")
        axes.set_title("And a title of much the same length as that label")
    figure.colorbar(points, label="Shade")
    figure.legend(loc="outside upper center", ncols=3)


def test_panels_side_by_side_are_stacked_on_a_phone_and_each_names_its_rows():
    chart = Chart("crowded", "", crowded)
    assert list(faults_on_a_phone(chart)) == []
    svg = draw_chart(chart, "svg", mark="", is_narrow=True).decode()
    assert [svg.count(f"<!-- {words} -->") for words in ("Another", "Shade")] == [3, 1]


def test_words_that_the_phone_cannot_wrap_are_noticed():
    chart = Chart("note", "", lambda figure: figure.subplots().set_title("word " * 12, loc="right"))
    assert any("inches wide" in fault for fault in faults_on_a_phone(chart))


def test_points_are_links_on_a_page_and_not_in_a_download():
    chart = Chart("map", "", lambda figure: link_cases(figure.subplots().scatter(0, 0), ["a&b"]))
    link = b'xlink:href="../pages/explorer/?case=a%26b" target="_top"'
    assert link in draw_with_links(chart, mark="", is_narrow=False)
    assert b"explorer" not in draw_chart(chart, "svg", mark="") + draw_chart(chart, "pdf", mark="")
