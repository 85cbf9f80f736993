import numpy as np
import pandas as pd
import pytest

from edgewise.data.layers import read_layer, read_new_samples, read_study
from edgewise.data.options import ReadOptions
from edgewise.data.samples.matching import align
from edgewise.messages import InputError
from tests.data.examples import as_frame, assert_holds, calls, contents, expression, plain, said

GENES, SNPS = expression(), calls()


@pytest.fixture
def saved(tmp_path):
    def saved(frame, name="genes.csv", **keywords):
        frame.to_csv(tmp_path / name, **keywords)
        return tmp_path / name

    return saved


def study(genes, **keywords):
    return read_study({"snps": SNPS, "genes": genes}, **keywords)


@pytest.mark.parametrize("in_file", [False, True])
@pytest.mark.parametrize(
    "arrange",
    [
        lambda f: f.sample(frac=1, random_state=0),
        lambda f: f.rename_axis(None),
        lambda f: f.T,
        lambda f: f.T.assign(about="a gene", Length=range(6)),
        lambda f: f.T.rename_axis("symbol").reset_index(),
        lambda f: f.reset_index(),
        lambda f: f.reset_index().iloc[:, ::-1],
        lambda f: f.rename_axis("tube").reset_index().assign(lab_id=range(500, 530)),
        lambda f: f.rename(index=int),
        lambda f: f.rename(index=float).reset_index(),
        lambda f: f.rename(index="X{}".format).T,
    ],
)
def test_every_arrangement_gives_the_same_layer(saved, arrange, in_file):
    genes = arrange(GENES)
    assert_holds(study(saved(genes) if in_file else genes).layers[1], GENES)


def test_a_lone_layer_is_oriented_by_its_headings_or_by_the_user(saved):
    assert_holds(read_layer("g", saved(GENES)), GENES)
    assert_holds(read_layer("g", saved(GENES.T.rename_axis("gene"))), GENES)
    assert_holds(read_layer("g", saved(GENES.T), ReadOptions(samples_in_columns="g")), GENES)
    turned = read_layer("g", saved(GENES.T.rename_axis("gene")), ReadOptions(samples_in_rows="g"))
    assert_holds(turned, GENES.T)
    assert read_layer("g", saved(GENES, index=False)).matrix.shape == (6, 30)


def test_two_files_with_samples_in_columns_orient_each_other(saved):
    other = expression(seed=5).add_prefix("mi")
    layers = read_study({"a": saved(GENES.T, "a.csv"), "b": saved(other.T, "b.csv")}).layers
    assert_holds(layers[0], GENES)
    assert_holds(layers[1], other)


def test_expression_bed_keeps_positions_out_of_the_data(saved):
    about = {"#chr": ["1"] * 5 + ["X"], "start": range(6), "end": range(1, 7), "gid": GENES.columns}
    bed = pd.DataFrame(about).join(GENES.T.reset_index(drop=True))
    layer = read_layer("genes", saved(bed, "genes.bed", sep="\t", index=False))
    assert_holds(layer, GENES)
    assert layer.variables.loc["FPX"].tolist() == ["X", 5]


def test_the_overlap_is_noted_without_any_id():
    found = study(GENES[10:].rename(index=lambda text: text.lstrip("0")))
    assert "snps has 30, genes has 20; 20 are in every file" in said(found.notes, "samples")
    assert "20 IDs of genes" in said(found.notes, "loose-ids")
    everyone, (_, rows) = align([layer.samples for layer in found.layers])
    assert list(everyone) == list(SNPS.index)
    assert rows.tolist() == [-1] * 10 + list(range(20))


@pytest.mark.parametrize(
    ("genes", "message"),
    [
        (GENES.rename(index="GSM{}".format), "snps has 001, 002, 003.*genes has GSM001"),
        (GENES.rename(index={"007": "006"}), "the ID '006'"),
        (GENES.rename(index={"007": None}), "row 7 has no sample ID"),
        (GENES.reset_index(drop=True), "No sample IDs were found in genes"),
        (GENES.to_numpy(), "No sample IDs were found in genes"),
    ],
)
def test_rows_are_never_matched_by_position(genes, message):
    with pytest.raises(InputError, match=message):
        study(genes)


def test_nothing_stands_in_for_ids_that_differ(saved):
    first, second = GENES.rename(index="a{}".format), GENES.rename(index="b{}".format)
    for sources in (
        {"a": first, "b": second},
        {"a": saved(first.reset_index(), "a.csv"), "b": saved(second.reset_index(), "b.csv")},
        {"a": saved(first, "c.csv", index=False), "b": saved(second, "d.csv", index=False)},
        {"a": first.to_numpy(), "b": second.to_numpy()[:20]},
    ):
        with pytest.raises(InputError, match="never matched by position"):
            read_study(sources)


def test_frames_with_the_default_index_match_each_other():
    genes = GENES.reset_index(drop=True)
    found = read_study({"snps": SNPS.reset_index(drop=True), "genes": genes[::-2]})
    assert_holds(found.layers[1], genes[::-2].rename(index=str))


def test_id_maps(saved):
    runs = {sample: f"run{7 * k % 30}" for k, sample in enumerate(GENES.index)}
    table = pd.DataFrame(runs.items(), columns=["person", "run"])
    for id_map in (runs, table, saved(table, "map.txt", sep="\t", index=False, header=False)):
        assert_holds(study(GENES.rename(index=runs), id_map=id_map).layers[1], GENES)
    backwards = study(GENES.rename(index=runs), id_map=table[["run", "person"]])
    assert_holds(backwards.layers[0], SNPS.rename(index=runs))


def test_an_id_map_between_two_numberings_needs_headings():
    table = pd.DataFrame({"snps": SNPS.index, "genes": np.roll(SNPS.index, 1)})
    genes = GENES.set_axis(table.genes)
    assert_holds(study(genes, id_map=table).layers[1], GENES)
    with pytest.raises(InputError, match="more than one column of the ID map"):
        study(genes, id_map=table.set_axis(["a", "b"], axis=1))


def test_the_id_column_can_be_named():
    genes = GENES.reset_index(names="tube").assign(sample=np.roll(GENES.index, 1))
    assert_holds(study(genes, options=ReadOptions(id_column="Tube")).layers[1], GENES)
    with pytest.raises(InputError, match="Did you mean 'tube'"):
        study(genes, options=ReadOptions(id_column="tub"))


def test_layers_are_audited():
    traits = GENES.assign(
        twice=2 * GENES.APX, total=GENES.BPX + GENES.CPX, one=1, ill=["no", "yes"] * 15
    )
    traits.iloc[:2, 3] = -999
    layer = read_layer("traits", traits, ReadOptions(ignore="fpx"))
    expected = traits.replace(-999, np.nan).iloc[:, :5].assign(**{"ill=yes": [0, 1] * 15})
    assert_holds(layer, expected)
    assert layer.twins == {"twice": "APX"}
    assert set(layer.left_out) == {"total", "one", "FPX"}
    with pytest.raises(InputError, match="no column named 'ZZZ'"):
        read_layer("traits", traits, ReadOptions(ignore="ZZZ"))


def test_repeated_gene_names_are_numbered(saved):
    genes = GENES.set_axis([*"AABCDA"], axis=1).T.rename_axis("gene")
    assert list(read_layer("g", saved(genes)).variables.index) == ["A", "A_2", "B", "C", "D", "A_3"]


@pytest.mark.parametrize("across", [False, True])
def test_covariates_are_typed(saved, across):
    frame = GENES[["APX"]].assign(sex=["f", "m"] * 15, batch=["1/2/2020", "3/4/2020", None] * 10)
    found = study(GENES, covariates=saved(frame.T if across else frame)).covariates
    assert list(found.samples) == list(frame.index)
    assert contents(found.table) == plain(frame)
    assert read_study({}, frame).covariates.table.names == ["APX", "batch", "sex"]


def test_positions_from_a_table():
    places = pd.DataFrame(
        {"marker": ["rs1", "BPX", "other"], "chr": [1, "X", 2], "Mb": [1.5, 2, 3]}
    )
    snps, genes = study(GENES, positions=places).layers
    assert snps.variables.loc["rs1"].tolist() == ["1", 1_500_000]
    assert genes.variables.position.notna().sum() == 1
    with pytest.raises(InputError, match="No variable of any layer"):
        study(GENES, positions=places[2:])
    with pytest.raises(InputError, match="one named chr"):
        study(GENES, positions=places[["marker", "Mb"]])


@pytest.mark.parametrize("across", [False, True])
def test_one_new_sample_is_read_as_the_model_was(saved, across):
    one = GENES[:1]
    wanted = pd.DataFrame({"optional": [False, False, True]}, ["CPX", "APX", "absent"])
    covariates = pd.DataFrame({"Sex": ["F "], "dose": [2.0], "age": [40]}, one.index)
    levels = {"sex": ("f", "m"), "dose": ("1", "2"), "age": ()}
    source = saved(one.T if across else one)
    found = read_new_samples({"genes": source}, {"genes": wanted}, covariates, levels)
    assert_holds(found.layers[0], one.reindex(columns=wanted.index))
    assert list(as_frame(found.layers[0])) == list(wanted.index)
    assert contents(found.covariates.table) == {"sex": ["f"], "dose": ["2"], "age": [40]}
    with pytest.raises(InputError, match="lacks 1 of the model's variables: absent"):
        read_new_samples({"genes": source}, {"genes": wanted[[]]})


def test_new_covariates_are_read_as_the_fitted_ones_were():
    genes = expression(60)
    given = pd.DataFrame(
        {"mood": [1, 2, 3, 4, 5, 9] * 10, "smokes": ["x", None, None] * 20}, genes.index
    )
    fitted = read_study({"genes": genes}, given).covariates.table
    levels = {column.name: column.levels for column in fitted.columns}
    variables = {"genes": pd.DataFrame(index=genes.columns)}
    new = read_new_samples({"genes": genes}, variables, given, levels).covariates.table
    assert contents(new) == contents(fitted)
    assert levels == {"mood": tuple("12345"), "smokes": ("0", "1")}


@pytest.mark.parametrize("tick", [1, "x"])
def test_a_trait_that_is_a_tick_box(tick):
    traits = expression().assign(ill=[tick, None, None] * 10)
    assert_holds(read_layer("traits", traits), traits.assign(ill=[1, 0, 0] * 10))
