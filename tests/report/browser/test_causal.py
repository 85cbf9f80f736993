"""What the page says of causal results, which the engine makes for each test."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import edgewise
from edgewise.messages import Note
from tests.report.browser.reading import (
    CY,
    drawn_edges,
    drawn_names,
    saved_picture,
    says,
    search,
    table_column,
    texts_of,
)


def chain(names, r=0.7, rows=1000):
    values = np.random.default_rng(0).standard_normal((rows, len(names)))
    for k in range(1, len(names)):
        values[:, k] = r * values[:, k - 1] + np.sqrt(1 - r**2) * values[:, k]
    return pd.DataFrame(values, columns=names)


def test_the_paper_preset_shows_the_links_that_it_dropped(visit):
    network = edgewise.learn_causal(chain(list("abcd"), r=0.9), preset="paper")
    dropped = network.tables["dropped"]
    page = visit(network.result)
    first = dropped.iloc[0]
    says(page, "#answer", f"{first.source}—{first.target}{first.votes:.0%} of the votes", "dropped")
    expect(page.locator("#answer")).not_to_contain_text("No direct link")
    search(page, first.source)
    says(page, "#panel", "Links that the preset dropped", "enough of the votes")
    expect(page.locator("#panel")).not_to_contain_text("No edge was found")


def test_a_variable_shows_the_effects_of_its_earlier_values(visit):
    rain, flow = np.random.default_rng(0).standard_normal((2, 600))
    flow[2:] += rain[:-2]
    table = pd.DataFrame({"rain": rain, "flow": flow})
    page = visit(edgewise.learn_causal(table, lags=2, arrows="all").result)
    search(page, "rain")
    assert drawn_names(page) == {"rain", "rain[t-2]", "flow"}
    says(page, "#panel", "Lagged effects1rain[t-2]→flow", "[t-2] two steps")
    says(page, "#legend", "steps earlier")
    expect(page.locator("#panel")).not_to_contain_text("No edge was found")
    search(page, "rain[t-2]")
    says(page, "#panel", "This is rain, 2 steps earlier.")
    page = visit(edgewise.learn_causal(table, target="rain", lags=2, arrows="all").result)
    says(page, "#answer", "rain[t-2] acts directly on flow")


def test_the_surest_findings_come_first_and_carry_their_doubt(visit, causal):
    causal.edges["confidence"] = [0.02, 0.95, 1, 1, 1, 1]
    causal.edges["direction_confidence"] = [0.02, 0.95, 1, 1, 0.08, 0.5]
    page = visit(causal)
    assert page.locator("#answer .sentence").all_text_contents() == [
        "It is directly caused by bmi+0.30 · 95% · direction 95%.",
        "It is linked to risk+0.80 · 100% · as effect 8%, but the data do not settle which way.",
        "It may be linked to age+0.60 · 2% · as cause 2%, "
        "but most resamples do not find such a link.",
        "No direct effect was identified.",
    ]
    page.locator("#answer .evidence").nth(1).click()
    says(page, "#panel", "pressure is linked to risk, but the data do not settle which way.")
    search(page, "pressure")
    headings = page.locator("#panel h3").all_text_contents()
    assert headings == ["Direct causes1", "Direction undecided1", "Seldom found1"]
    page.select_option("#measure", "Direction confidence")
    page.locator("#threshold").fill("90")
    assert drawn_names(page) == {"pressure", "bmi"}
    assert table_column(page, 7) == ["100%", "95%", "100%"]


def test_infarction_names_as_cause_or_effect_only_what_holds(visit, shared):
    file = shared / "data/cohorts/infarction.csv.gz"
    network = edgewise.learn_causal(file, target="C124", depth=1, bootstrap=10, arrows="all")
    edges = network.edges.query("source == 'C124' or target == 'C124'")
    edges = edges.set_axis(edges.source.where(edges.target == "C124", edges.target))
    page = visit(network.result)
    mentioned = []
    for sentence in page.locator("#answer .sentence").all():
        own = edges.loc[sentence.locator(".name").all_text_contents()]
        assert own.confidence.is_monotonic_decreasing
        if "directly" in sentence.text_content():
            assert (own.direction_confidence >= 0.9 * own.confidence.clip(0.5) - 1e-9).all()
        mentioned += own.index.tolist()
    assert sorted(mentioned) == sorted(edges.index)
    assert edges.confidence[mentioned[0]] >= 0.5


@pytest.mark.parametrize("file", ["long_names.csv", "other_scripts.csv"])
def test_long_names_are_wrapped_and_whole(visit, shared, file):
    network = edgewise.learn_causal(shared / "inputs/field" / file, arrows="all")
    page = visit(network.result)
    assert {label.replace("\n", " ") for label in drawn_names(page)} == set(network.nodes.name)
    spill = "n.boundingBox().w - n.outerWidth() + n.boundingBox().h - n.outerHeight()"
    assert max(page.evaluate(f"{CY}.nodes('.variable').map(n => {spill})")) <= 8
    assert max(map(len, texts_of(saved_picture(page)[1])[:-1])) <= 28


# The left edge of the first place at which an element's text has a word.
LEFT_OF = """(element, word) => {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (texts.nextNode() && !texts.currentNode.data.includes(word));
  const [range, at] = [new Range(), texts.currentNode.data.indexOf(word)];
  range.setStart(texts.currentNode, at);
  range.setEnd(texts.currentNode, at + word.length);
  return range.getBoundingClientRect().left;
}"""


def test_an_arrow_between_names_from_right_to_left_reads_the_right_way(visit, result_of):
    cause, effect = "ضغط", "סוכר"
    result = result_of([(cause, effect, "directed", 0.5)])
    result.edges["vote_pc"] = "forward"
    result.notes = [Note("cycle", f"A cycle: {cause} → {effect}.")]
    page = visit(result)
    page.click("#answer .evidence")
    for part in ("#answer .chain", "#answer .warning", "#panel h2", "#panel .votes td >> nth=0"):
        lefts = [page.locator(part).evaluate(LEFT_OF, word) for word in (cause, "→", effect)]
        assert lefts == sorted(lefts)


def test_a_search_says_why_a_variable_is_not_drawn(visit):
    table = chain(list("abcde")).assign(site="Leeds", total=lambda t: t.a + t.b)
    table.loc[:6, "b"] = table.loc[:6, "total"] = np.nan
    page = visit(edgewise.learn_causal(table, target="a", depth=1, arrows="all").result)
    for name, why in {"site": "constant", "total": "sum", "e": "not within 1 step"}.items():
        search(page, name)
        says(page, "#status", f"{name} is not drawn")
        says(page, "#panel", "It is not in the graph", why)
    search(page, "b")
    says(page, "#panel", "further edges, beyond the depth", "Missing cells7")
    says(page, "#about", "Not in the graph", "c, d, e: not within 1 step", "Missing cellsb 7")


def test_an_edge_shows_its_curve_and_the_page_the_knowledge(visit, bent):
    page = visit(bent.result)
    page.click("#answer .evidence")
    says(page, "#panel", "Shapenon-monotone", "Share with risk = yes at each value of bmi")
    points = page.locator("#panel polyline").get_attribute("points").split()
    depths = [float(point.split(",")[1]) for point in points]
    assert depths[0] + 100 < depths[len(depths) // 2] > depths[-1] + 100
    says(page, "#about", "Tier 1: bmi", "Tier 2: *", "Forbidden: noise → risk")


def test_votes_are_explained_and_so_is_an_edge_without_any(visit, causal):
    causal.edges[["vote_pc", "vote_ges"]] = "none", "abstain"
    page = visit(causal)
    page.locator("#answer .evidence").first.click()
    says(page, "#panel", "No member voted for this edge", "× is its weight", "tests of conditional")
    causal.edges["vote_pc"] = "backward"
    page = visit(causal)
    page.locator("#answer .evidence").first.click()
    says(page, "#panel", "No member voted for this direction")


def test_the_findings_suggest_tiers(visit):
    network = edgewise.learn_causal(chain(["age", "pressure", "stroke"]))
    page = visit(network.result)
    says(page, "#advice", "2 edges undecided")
    expect(page.locator("#advice code")).to_have_text("--tier age --tier '*'")
    expect(page.locator("#answer")).not_to_contain_text("→")


def test_labels_are_shown_and_found_beside_the_names(visit):
    labels = {"q1": "Hours of sleep", "q2": "Mood", "q3": "Town", "q4": "Mood"}
    table = chain(["q1", "q2", "q4"]).assign(q3=1)
    page = visit(edgewise.learn_causal(table, labels=labels, arrows="all").result)
    assert drawn_names(page) == {"Hours of sleep", "Mood (q2)", "Mood (q4)"}
    assert "Hours of sleep q1" in table_column(page, 1)
    for text, title in {"sleep": "Hours of sleep q1", "q2": "Mood q2", "town": "Town q3"}.items():
        search(page, text)
        expect(page.locator("#panel h2")).to_have_text(title)


@pytest.mark.parametrize("name", ["causal-1", "layers-1"])
def test_a_result_of_the_first_release_is_shown(visit, name):
    loaded = edgewise.load(Path(__file__).parents[2] / "api/stored" / name)
    result = getattr(loaded, "network", loaded).result
    page = visit(result)
    assert drawn_edges(page) == len(result.edges)
    for link in page.locator("#answer .evidence").all():
        link.click()
        expect(page.locator("#panel")).not_to_contain_text(re.compile("undefined|null|NaN"))
