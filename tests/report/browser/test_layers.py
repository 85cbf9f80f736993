"""What the page says of layers results."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import edgewise
from edgewise.report.summary import summarise
from tests.report.browser.reading import CY, drawn_edges, drawn_names, says, search, table_column
from tests.report.random_results import layers_result


def dots(page, colour):
    circles = page.locator(f"#positions .chart circle[fill='{colour}']")
    return np.array(
        circles.evaluate_all("all => all.map(c => [c.cx, c.cy].map(v => v.baseVal.value))")
    )


def assert_cis_on_the_diagonal(page, result):
    says(page, "#positions .legend", "cis", "the same position")
    ends = re.findall(r"[\d.]+", page.locator("#positions .diagonal").get_attribute("d"))
    x0, y0, x1, y1 = map(float, ends)
    x, y = dots(page, "#1b2430").T
    assert len(x) == result.edges.cis.sum() > 0
    assert np.median(np.abs(y0 + (x - x0) * (y1 - y0) / (x1 - x0) - y)) < 10


def test_each_trait_has_its_loci_and_a_path_opens_on_its_route(visit, fitted):
    page = visit(fitted)
    assert set(page.locator("#answer h3").all_text_contents()) == set(fitted.tables["loci"].target)
    paths = fitted.tables["paths"]
    for number, path in paths.head(4).iterrows():
        page.locator(f"#answer [data-key='path {number}']").click()
        steps = re.split(" [→–] ", path.route)
        assert drawn_names(page) == set(steps)
        assert page.evaluate(f"{CY}.edges('[edge]').length") == len(steps) - 1
        says(page, "#panel", f"Share mediated{path.share:.0%}", "Route")
        assert ("→…→" in page.locator("#panel h2").text_content()) == (len(steps) > 3)
    assert len(paths)


def test_a_step_that_is_no_edge_is_marked_as_indirect(visit, layered):
    layered.tables["paths"]["mediator"] = "Ins1"
    page = visit(layered)
    says(page, "#answer", "rs1→…→Ins1→…→weight")
    page.click("#answer .evidence")
    says(page, "#legend", "indirect: through other variables", "the mediator")
    assert page.evaluate(f"{CY}.edges().map(e => e.style('line-style'))") == ["dashed"] * 2


def test_an_edge_shows_its_evidence_and_the_table_filters(visit, fitted):
    page, edges = visit(fitted), fitted.edges
    for choice, count in {
        "within genes": ((edges.source_layer == "genes") & (edges.target_layer == "genes")).sum(),
        "snps → genes": ((edges.source_layer == "snps") & (edges.target_layer == "genes")).sum(),
    }.items():
        page.get_by_label("Filter edges by layer").select_option(choice)
        says(page, "#edges .pager", f"of {count}")
    page.get_by_label("Filter edges by kind").select_option("cis")
    says(page, "#edges .pager", f"of {edges.cis.sum()}")
    edge = edges.loc[edges[edges.cis.fillna(False)].weight.abs().idxmax()]
    page.locator("#edges tbody").get_by_text("Evidence").first.click()
    p, q = (
        f"{value:.1e}".replace("-0", "-").replace("-", "−")
        for value in edge[["p_value", "q_value"]]
    )
    members = edge.credible_set.split(", ")
    says(page, "#panel", f"p{p}q{q}", "Cis or transcis", f"Credible set{members[0]}")
    assert_cis_on_the_diagonal(page, fitted)


def test_the_association_plot_peaks_at_the_chosen_traits_best_locus(visit, fitted):
    page, loci = visit(fitted), fitted.tables["loci"]
    for trait, own in loci.groupby("target"):
        page.get_by_label("Trait", exact=True).select_option(trait)
        expect(page.locator("#associations .lead")).to_have_count(len(own))
        circles = page.locator("#associations circle")
        heights = circles.evaluate_all("all => all.map(c => [c.cy.baseVal.value, c.textContent])")
        scan = fitted.tables["associations"].query("target == @trait")
        assert min(heights)[1].split(":")[0] == scan.source[scan.p_value.idxmin()]
    page.locator("#associations .lead").last.click()
    says(page, "#panel", "Loci")


def test_a_directed_gene_edge_has_its_arrow_wherever_it_is_drawn(visit, layered):
    layered.tables["oriented"][["source", "target"]] = "Ins1", "Lep"
    page = visit(layered)
    arrow = f"(e => [e.target().data('label'), e.style('target-arrow-shape')])({CY}.$('#e2'))"
    for go in (
        lambda: None,
        page.get_by_role("button", name="Within genes").click,
        page.get_by_role("button", name="Draw").click,
        lambda: search(page, "Ins1"),
    ):
        go()
        assert page.evaluate(arrow) == ["Lep", "triangle"]
    says(page, "#edges tbody", "Ins1→Lep")


def test_the_last_of_many_modules_can_be_drawn(visit):
    result = layers_result(20_000)
    page = visit(result)
    while page.locator("#modules > .more:visible").count():
        page.click("#modules > .more")
    buttons = page.locator("#modules").get_by_role("button", name="Draw")
    expect(buttons).to_have_count(result.nodes.module.nunique())
    buttons.last.click()
    says(page, "#status", "Module")
    assert drawn_edges(page) > 0


def test_a_chart_of_one_point_is_a_sentence(visit, layered):
    layered.tables["convergence"] = layered.tables["convergence"].tail(1)
    layered.nodes.loc[1, "chromosome"] = None
    page = visit(layered)
    says(page, "#fit", "reached a relative subgradient of 1.0e−5")
    says(page, "#positions", "One edge has both positions: rs1→Lep, from 1,000,000 on chromosome 1")
    expect(page.locator("#fit svg, #positions svg")).to_have_count(1)


def test_partly_overlapping_samples_are_counted_as_fitted(visit, study):
    snps = study["snps"].astype(float)
    snps.iloc[:3, :5] = snps.iloc[-40:, :5] = np.nan
    covariates = pd.DataFrame({"age": np.random.default_rng(0).normal(50, 9, 500)}, snps.index)
    layers = {
        "snps": snps.iloc[20:].combine_first(snps.iloc[:3])[snps.columns],
        "genes": study["genes"].iloc[:300],
    }
    result = edgewise.learn_layers(layers, covariates).network.result
    page = visit(result)
    heads = page.locator("#fit th").all_text_contents()
    for column, counts in {
        "Samples fitted": ["283", "283"],
        "Samples measured": ["483", "300"],
    }.items():
        cells = page.locator(f"#fit td:nth-child({heads.index(column) + 1})")
        assert cells.all_text_contents() == counts
    says(page, "#about", "15 missing calls", "Every layer is adjusted for age")
    assert "snps: 200 variables, 283 samples fitted (483 measured)" in summarise(result)


def test_a_proxy_of_yeast_leads_to_its_snp_and_hotspots_and_factors_are_listed(visit, shared):
    folder = shared / "data/yeast"
    layers = {"snps": folder / "snps.csv", "genes": folder / "genes.csv.gz"}
    maps = [folder / "snp_map.csv", folder / "gene_map.csv"]
    result = edgewise.learn_layers(layers, positions=maps).network.result
    page, proxies, calls = visit(result), result.tables["proxies"], pd.read_csv(layers["snps"])
    for name in ("M103", "M25", "M1809"):
        search(page, name)
        expect(page.locator("#panel h2")).to_have_text(name)
        leads = proxies.source[proxies.proxy == name]
        assert len(leads) or name in set(result.nodes.name)
        for lead in leads.head(2):
            says(page, "#panel", f"{lead}r = {calls[name].corr(calls[lead]):+.2f}")
    page.get_by_label("Filter edges by name").fill("M1809")
    assert set(table_column(page, 1)) <= {"M1809", *leads} and table_column(page, 1)
    top = result.tables["hotspots"].iloc[0]
    says(page, "#answer", f"{top.source} chromosome {top.chromosome}moves {top.targets:,} of genes")
    says(page, "#hotspots", top.candidates.split(", ")[0])
    says(page, "#factors", "genes:factor1")


def test_liver_shows_symbols_and_all_that_was_done(visit, shared):
    folder = shared / "data/mouse_liver"
    files = {"snps": "snps.csv", "genes": "genes.csv.gz", "traits": "traits.csv"}
    layers = {name: folder / file for name, file in files.items()}
    result = edgewise.learn_layers(layers, labels=folder / "gene_info.csv").network.result
    page = visit(result)
    search(page, "mast2")
    expect(page.locator("#panel h2")).to_have_text("Mast2 MMT00000046")
    clipped = next(note.variables for note in result.notes if note.kind == "outliers")
    page.get_by_text(f"List {len(clipped)} variables").click()
    expect(page.locator("#about details[open] .name")).to_have_count(len(clipped))
    page.locator("#about details[open] .name").last.click()
    says(page, "#panel", clipped[-1], "What was done to it", "pulled in to a fence")
    gaps = pd.read_csv(layers["traits"]).isna().any()
    for trait in ("Adiponectin", gaps.drop("sample").idxmin()):
        search(page, trait)
        assert ("missing cells" in page.locator("#panel").text_content()) == gaps[trait]
    search(page, "Total_Chol")
    says(page, "#panel", "It is not in the graph", "HDL_Chol + LDL_plus_VLDL")


@pytest.mark.filterwarnings("ignore::edgewise.ConvergenceWarning")
def test_plink_positions_put_cis_edges_on_a_drawn_diagonal(visit, shared):
    folder = shared / "data/formats/plink1"
    layers = {"snps": folder / "Geuvadis.bed", "genes": folder / "Geuvadis_CEU_Expr.txt"}
    chain = edgewise.learn_layers(layers, positions=folder / "Geuvadis_CEU_Annot.txt")
    assert_cis_on_the_diagonal(visit(chain.network.result), chain.network.result)
