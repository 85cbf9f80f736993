import json

import matplotlib
import numpy as np
import pandas as pd
import pytest

import edgewise as ew
from edgewise.cli import run
from tests.causal.effects.studies import TIERS, asked, confounded

matplotlib.use("agg")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = confounded().assign(y=lambda f: (-23_000 * f["y"]).round())
    frame.assign(x=np.where(frame["x"], "=drug", "placebo")).to_csv("data.csv", index=False)
    ew.learn_causal("data.csv", knowledge=TIERS, output="out")


def test_the_command_prints_plain_numbers_or_json_and_writes_files(folder, capsys):
    effect = ew.load("out").effect("x", "y")
    assert run(["effect", "out", "x", "y", "-o", "table.csv", "--plot", "forest.svg"]) == 0
    text = capsys.readouterr().out
    assert f"{effect.estimate:,.0f} ({effect.interval[0]:,.0f} to " in text
    assert "e+0" not in text
    saved = pd.read_csv("table.csv").iloc[0]
    assert saved[["estimate", "crude"]].tolist() == pytest.approx([effect.estimate, effect.crude])
    assert saved[["change", "adjustment"]].tolist() == ["'=drug against placebo", "a, b"]
    for flags, adjustment in [
        (["--adjust", ""], []),
        (["--adjust", "a", "--adjust", "b"], ["a", "b"]),
    ]:
        assert run(["effect", "out", "x", "y", "--json", "--reference", "=drug", *flags]) == 0
        record = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
        assert record["adjustment"] == adjustment
        assert record["crude"] == pytest.approx(-effect.crude)
    assert run(["effect", "out", "a", "y", "--curve", "curve.csv", "--reference", "-1"]) == 0
    assert pd.read_csv("curve.csv").set_index("dose")["estimate"][-1.0] == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o data.csv", "Choose another name"),
        ("-o out/edges.csv", "Choose another name"),
        ("--plot forest.doc", "must end in"),
        ("--curve curve.png", "has no curve"),
    ],
)
def test_the_command_refuses_a_file_that_it_must_not_or_cannot_write(
    folder, capsys, flags, message
):
    assert run(["effect", "out", "x", "y", *flags.split()]) == 2
    assert message in capsys.readouterr().err


def test_saving_never_overwrites_the_input(folder):
    with pytest.raises(ew.InputError, match="is an input"):
        ew.load("out").effect("x", "y").save("data.csv")


def test_the_figures_show_the_estimates_and_keep_names_as_text():
    frame = confounded().assign(y=lambda f: f["y"] > 0)
    effect = asked(frame.assign(x=np.where(frame["x"], r"$\drug$", "placebo")))
    figure = effect.plot()
    figure.canvas.draw()
    spans = [tuple(line.get_xdata()) for line in figure.axes[0].lines]
    assert tuple(100 * end for end in effect.interval) in spans
    dose = ew.learn_causal(frame, knowledge=TIERS).effect("a", "y", adjust="b")
    (line,) = dose.plot_curve().axes[0].lines
    assert line.get_ydata() == pytest.approx(100 * dose.curve["mean"])


@pytest.mark.parametrize(
    ("study", "cause", "outcome", "published"),
    [("nhefs_textbook", "qsmk", "wt82_71", 3.4), ("nsw", "treat", "re78", 1794)],
)
def test_published_effects_are_found_with_no_knowledge(shared, study, cause, outcome, published):
    effect = ew.learn_causal(shared / f"data/cohorts/{study}.csv.gz").effect(cause, outcome)
    assert 0 < effect.interval[0] < published < effect.interval[1]


@pytest.mark.parametrize("estimand", ["all", "treated"])
def test_survey_controls_give_the_trials_answer_where_they_resemble_its_men(shared, estimand):
    knowledge = ew.Knowledge(tiers=["*", "treat", "re78"])
    network = ew.learn_causal(shared / "data/cohorts/nsw_cps.csv.gz", knowledge=knowledge)
    low, high = network.effect("treat", "re78", estimand=estimand).interval
    assert -1000 < low < 1794 < high
