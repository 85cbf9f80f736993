import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.patches import Circle, PathPatch, Polygon
from scipy.special import expit

from edgewise.messages import InputError
from edgewise.report.figure import plot
from tests.report.random_results import causal_result


@pytest.fixture(autouse=True)
def no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def labels(figure):
    return {text.get_text() for text in figure.axes[-1].texts}


def patches(figure, kind):
    return [patch for patch in figure.axes[0].patches if isinstance(patch, kind)]


def test_the_figure_shows_sign_doubt_and_a_legend(causal):
    figure = plot(causal)
    assert labels(figure) == set(causal.nodes.name)
    lines = patches(figure, PathPatch)
    colours = sorted(to_hex(line.get_edgecolor()) for line in lines)
    assert colours == ["#0072b2"] * 4 + ["#5f6b7a", "#d55e00"]
    assert sum(line.get_linestyle() != "solid" for line in lines) == 2
    assert "in under 80% of resamples" in [t.get_text() for t in figure.axes[0].get_legend().texts]


def test_each_end_has_its_mark(every_kind):
    figure = plot(every_kind)
    assert (len(patches(figure, Polygon)), len(patches(figure, Circle))) == (6, 3)


def test_a_part_is_chosen_by_variable_or_layer(causal, layered):
    assert labels(plot(causal, around="Smoker")) == {"smoker", "risk"}
    assert labels(plot(causal, around=["smoker"], depth=2)) == {"smoker", "risk", "pressure"}
    assert labels(plot(layered, layer="genes")) == {"Lep", "Ins1"}
    with pytest.raises(InputError, match="Did you mean 'pressure'"):
        plot(causal, around="presure")
    with pytest.raises(InputError, match="at most 1,000 edges"):
        plot(causal_result(900, 1001), whole=True)


def test_labels_fit_their_boxes_in_the_callers_axes(causal):
    figure, (_, ax) = plt.subplots(1, 2, figsize=(6, 3), dpi=300)
    assert plot(causal, ax=ax) is figure
    figure.canvas.draw()
    for box, text in zip(ax.patches[-8:], ax.texts, strict=True):
        assert 0.3 < text.get_window_extent().width / box.get_window_extent().width < 1


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_dollar_sign_is_no_formula(hostile):
    saved = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        plot(hostile).savefig(saved, format="svg")
    assert ">$x^$<" in saved.getvalue()


def test_a_curve_follows_the_true_risk(bent):
    line = bent.plot(curve=("BMI", "risk")).axes[0].lines[0]
    bmi, risk = line.get_data()
    assert np.abs(risk - expit((bmi - 27) ** 2 / 16 - 2)).mean() < 0.06
    assert line.axes.get_ylabel() == "Share with risk = yes"
    with pytest.raises(InputError, match="the other way"):
        bent.plot(curve=("risk", "bmi"))
    with pytest.raises(InputError, match="Only bent effects"):
        bent.plot(curve=("bmi", "noise"))


def test_a_directed_gene_edge_has_its_arrow(layered):
    assert len(patches(plot(layered, layer="genes"), Polygon)) == 1


def test_a_graph_with_no_edge_shows_its_variables(result_of):
    assert labels(plot(result_of([], ["a", "b"]))) == {"a", "b"}
