"""Arranging a figure, and saving it."""

import re

import numpy as np
import pytest

from tests.report.browser.reading import CY, drawn_names, saved_picture, search, texts_of
from tests.report.random_results import causal_result


def position(page, label):
    return page.evaluate(f"{CY}.$('[label = \"{label}\"]').renderedPosition()")


def drag(page, label, to):
    graph = page.locator("#graph")
    graph.drag_to(graph, source_position=position(page, label), target_position=to, steps=3)


def lines_behind_boxes(picture):
    """How many of the picture's lines enter a box by more than a pixel, at any of many points."""
    keys = ("x", "y", "width", "height")
    boxes = np.array([[float(r.get(k)) for k in keys] for r in picture.iterfind("{*}g/{*}rect")])
    boxes = boxes[boxes[:, 3] > 20]
    t, count = np.linspace(0, 1, 200)[:, None], 0
    for line in picture.iterfind("{*}g/{*}path[@fill='none']"):
        start, *rest = np.array(re.findall(r"-?[\d.]+", line.get("d")), float).reshape(-1, 2)
        rest, points = rest if len(rest) > 1 else [start, *rest], []
        for control, end in zip(rest[::2], rest[1::2], strict=True):
            points.append((1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end)
            start = end
        inside = np.vstack(points)[:, None] - boxes[:, :2]
        count += ((inside > 1) & (inside < boxes[:, 2:] - 1)).all(axis=2).any()
    return count


def test_a_dragged_box_stays_through_back_and_the_slider(visit, causal):
    page, spot = visit(causal), {"x": 90, "y": 300}
    for place in (None, "pressure"):
        if place:
            search(page, place)
        drag(page, "age", spot)
        page.locator("#threshold").fill("80")
        assert position(page, "age") == pytest.approx(spot, abs=1)
        search(page, "sport")
        page.click("#back")
        assert position(page, "age") == pytest.approx(spot, abs=1)
        page.locator("#threshold").fill("0")


@pytest.mark.parametrize("seed", range(3))
def test_no_edge_runs_behind_a_box_after_a_drag(visit, seed):
    page = visit(causal_result(14, 22, seed))
    assert lines_behind_boxes(saved_picture(page)[1]) == 0
    busiest = page.evaluate(f"{CY}.nodes().max(n => n.degree()).ele.data('label')")
    before = position(page, busiest)
    drag(page, busiest, {"x": 60, "y": 20})
    assert position(page, busiest) != before
    assert lines_behind_boxes(saved_picture(page)[1]) == 0


def test_an_edge_goes_round_a_box_that_is_dropped_on_it(visit, causal):
    page = visit(causal)
    search(page, "pressure")
    drag(page, "age", page.evaluate(f"{CY}.$('#e4').renderedMidpoint()"))
    assert lines_behind_boxes(saved_picture(page)[1]) == 0


def test_a_saved_picture_says_what_it_leaves_out(visit, causal):
    page = visit(causal)
    page.locator("#threshold").fill("80")
    page.locator("#edges tbody").get_by_text("Evidence").first.click()
    page.check("#linked-only")
    assert drawn_names(page) == set(causal.nodes.name) - {"height", "smoker"}
    name, picture = saved_picture(page)
    assert name == "overview.svg"
    assert texts_of(picture)[-3:] == [
        "target",
        "Overview: 4 of 6 edges and 6 of 8 variables.",
        "Edges with confidence under 80% are left out.",
    ]
    assert "smoker" not in texts_of(picture)
    # An edge that was opened is drawn however weak it is, but the filter holds for a picture.
    page.locator("#answer .mention", has_text="bmi").locator(".evidence").click()
    assert "4 of 6 edges" in texts_of(saved_picture(page)[1])[-2]
    search(page, "bmi")
    name, picture = saved_picture(page)
    assert name == "around-bmi.svg"
    assert "its neighbours are drawn" in texts_of(picture)
