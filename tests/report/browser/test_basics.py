from xml.etree import ElementTree

import matplotlib.image
import pytest
from playwright.sync_api import expect

from edgewise.report.page import embed
from tests.report.browser.reading import (
    CY,
    click_in_graph,
    drawn_edges,
    drawn_names,
    reload_at,
    search,
    table_column,
)
from tests.report.random_results import layers_result


def test_a_causal_report_opens_on_the_answer_and_tells_how_it_was_made(visit, causal):
    page = visit(causal)
    assert page.title() == "Causes and effects of pressure in study.csv"
    expect(page.locator("#answer")).to_contain_text("caused by age+0.60 · 100% and bmi")
    expect(page.locator("#answer")).to_contain_text("acts directly on risk")
    assert drawn_names(page) == set(causal.nodes.name)
    expect(page.locator("#legend")).to_contain_text("in under 80% of resamples")
    assert page.evaluate(f"{CY}.edges('[?dashed]').map(e => e.id()).sort()") == ["e1", "e3"]
    for text in ("has one value", "Every common cause", "edgewise causal study.csv -o out"):
        expect(page.locator("#about")).to_contain_text(text)


def test_searching_and_clicking_lead_to_neighbours_and_evidence(visit, causal):
    page = visit(causal)
    search(page, "PRESS")
    assert drawn_names(page) == {"pressure", "age", "bmi", "risk"}
    click_in_graph(page, "$('[label = \"bmi\"]').renderedPosition()")
    assert drawn_names(page) == {"bmi", "exercise", "pressure"}
    click_in_graph(page, "$('#e1').renderedMidpoint()")
    for text in ("bmi acts directly on pressure", "a collider", "GESbmi ← pressure", "×2", "70%"):
        expect(page.locator("#panel")).to_contain_text(text)
    page.click("#back")
    page.click("#back")
    assert drawn_names(page) == {"pressure", "age", "bmi", "risk"}
    page.fill("#search", "nothing")
    expect(page.locator("#matches")).to_contain_text("No variable")


def test_the_slider_filters_the_graph_and_the_table_sorts(visit, causal):
    page = visit(causal)
    page.locator("#threshold").fill("90")
    assert drawn_edges(page) == len(table_column(page, 1)) == 4
    page.select_option("#measure", "Strength")
    assert drawn_edges(page) == 1
    page.locator("#threshold").fill("0")
    weight = page.locator("#edges thead").get_by_role("button", name="Weight")
    weight.click()
    assert table_column(page, 4) == ["+0.80", "+0.60", "+0.30", "+0.20", "−0.50", ""]
    weight.click()
    assert table_column(page, 4) == ["−0.50", "+0.20", "+0.30", "+0.60", "+0.80", ""]
    page.get_by_label("Filter edges by name").fill("risk")
    assert table_column(page, 1) == ["smoker", "pressure"]


def test_the_keyboard_alone_reaches_variables_and_evidence(visit, causal):
    page = visit(causal)
    page.keyboard.type("/bmi")
    page.keyboard.press("Enter")
    assert drawn_names(page) == {"exercise", "bmi", "pressure"}
    page.focus("#graph")
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert drawn_names(page) == {"pressure", "age", "bmi", "risk"}
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#panel")).to_contain_text("age acts directly on pressure")
    for _ in range(3):
        page.keyboard.press("Escape")
    assert drawn_names(page) == set(causal.nodes.name)


def test_a_dragged_variable_takes_its_edges_along(visit, causal):
    page = visit(causal)
    graph = page.locator("#graph")
    start = page.evaluate(f"{CY}.$('#n0').renderedPosition()")
    graph.drag_to(graph, source_position=start, target_position={"x": 40, "y": 300})
    assert page.evaluate(f"{CY}.$('#e0').renderedSourceEndpoint().x") < 90
    with page.expect_download() as saved:
        page.click("#save-svg")
    assert "NaN" not in saved.value.path().read_text(encoding="utf-8")


def test_a_layers_report_shows_paths_effects_modules_and_the_fit(visit, layered):
    page = visit(layered)
    expect(page.locator("#answer")).to_contain_text("rs1→Lep→weight+0.35")
    expect(page.locator("#answer")).to_contain_text("traits did not converge")
    expect(page.locator("#fit svg")).to_have_count(2)
    expect(page.locator("#fit circle.chosen")).to_have_count(1)
    expect(page.locator("#positions .chart circle")).to_have_count(2)
    expect(page.locator("#directions")).to_contain_text("Lep→Ins1")
    click_in_graph(page, "$('#e0').renderedMidpoint()")
    expect(page.locator("#panel")).to_contain_text("Direct effect+1.50Total effect+1.75")
    page.locator("#threshold").fill("50")
    assert drawn_edges(page) == 3
    page.get_by_role("button", name="Within genes").click()
    assert drawn_names(page) == {"Lep", "Ins1"}
    page.locator("#modules").get_by_role("button", name="Draw").click()
    assert drawn_names(page) == {"rs1", "Lep", "Ins1", "weight"}
    search(page, "rs9001")
    assert drawn_names(page) == {"rs1", "Lep"}


def test_names_stay_text_in_the_page_and_in_saved_pictures(visit, hostile):
    page = visit(hostile)
    assert page.locator("b, img").count() == 0
    assert table_column(page, 1) == hostile.edges.source.tolist()[:15]
    with page.expect_download() as saved:
        page.click("#save-svg")
    root = ElementTree.parse(saved.value.path()).getroot()
    texts = {each.text for each in root.iterfind(".//{*}text")}
    assert {"</script><b>bmi", "=1+1", "two lines", "rise together"} <= texts
    with page.expect_download() as saved:
        page.click("#save-png")
    pixels = matplotlib.image.imread(saved.value.path(), format="png")
    assert pixels.shape[1] == 3 * int(root.get("width"))
    assert 0.5 < (pixels == 1).all(axis=2).mean() < 0.99
    search(page, "velo")
    expect(page.locator("#panel h2")).to_have_text("Vélo 血圧")


def test_labels_and_reasons_stay_text(visit, hostile):
    names = hostile.nodes.name.tolist()
    hostile.nodes["label"] = names[1:] + names[:1]
    hostile.details["left_out"] = [{"name": "<b>id", "reason": names[3], "label": names[1]}]
    page = visit(hostile)
    search(page, "<b>id")
    reload_at(page, "id")
    expect(page.locator("#panel")).to_contain_text(names[3])
    assert page.locator("b, img").count() == 0


def test_a_column_that_nobody_declared_is_still_shown(visit, causal):
    causal.edges["bayes_factor"] = 12.5
    page = visit(causal)
    page.locator("#answer .evidence").first.click()
    expect(page.locator("#panel")).to_contain_text("Bayes factor12.50")


def test_every_kind_of_edge_has_its_own_marks_and_words(visit, every_kind):
    page = visit(every_kind)
    ends = "[e.style('source-arrow-shape'), e.style('target-arrow-shape')].join(' ')"
    assert page.evaluate(f"[0, 1, 2, 3, 4, 5].map(k => {CY}.$('#e' + k)).map(e => {ends})") == [
        "none triangle",
        "none none",
        "triangle triangle",
        "triangle triangle",
        "circle triangle",
        "circle circle",
    ]
    for words in ("votes for both directions", "hidden common cause", "direction undecided"):
        expect(page.locator("#legend")).to_contain_text(words)


@pytest.mark.parametrize("name", ["causal", "layered", "fitted", "hostile"])
def test_nothing_overflows_a_phone(visit, request, name):
    page = visit(request.getfixturevalue(name), width=360)
    page.locator("#edges tbody").get_by_text("Evidence").first.click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("#panel h2")).to_be_in_viewport()


def test_a_graph_with_no_edge_says_so(visit, result_of):
    page = visit(result_of([], ["a", "b"]))
    expect(page.locator("#answer")).to_contain_text("No edges")
    page.locator("#threshold").fill("50")
    search(page, "a")
    expect(page.locator("#panel")).to_contain_text("No edge was found")


def test_a_huge_graph_opens_on_an_overview_and_reaches_its_weakest_edge(visit):
    result = layers_result(100_000)
    page = visit(result)
    assert 20 < drawn_edges(page) < 200
    expect(page.locator("#edges .pager")).to_contain_text("1–15 of 100,000")
    weakest = result.edges.loc[result.edges.weight.abs().idxmin()]
    search(page, weakest.target)
    expect(page.locator("#panel h2")).to_have_text(weakest.target)
    while page.locator("#panel .more:visible").count():
        page.locator("#panel .more:visible").first.click()
    page.locator("#panel li", has=page.get_by_text(weakest.source, exact=True)).locator(
        ".evidence"
    ).click()
    assert {weakest.source, weakest.target} <= drawn_names(page)


def test_a_notebook_frame_runs_in_its_sandbox(visit, hostile):
    frame = visit(f'<meta charset="utf-8">{embed(hostile)}').frame_locator("iframe")
    frame.locator("#answer").get_by_role("button", name="=1+1", exact=True).click()
    expect(frame.locator("#status")).to_have_text("Around =1+1: 1 edge.")
