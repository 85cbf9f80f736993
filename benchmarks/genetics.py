"""The layers engine on studies with batches, relatives and rival paths, and on real crosses."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import kstest
from scipy.stats import t as student

import edgewise as ew
from benchmarks.common import measured_command, print_table, problems, run_sections, shared_folder
from edgewise.simulate.studies import genetic_study

SEED = 100
CIS = 50_000
HOTSPOTS = {
    "AMN1": (2, 557_000),
    "LEU2": (3, 92_000),
    "GPA1": (8, 114_000),
    "HAP1": (12, 648_000),
    "MKT1": (14, 468_000),
    "IRA2": (15, 175_000),
}
FILES = {
    "yeast": {"snps": "snps.csv", "genes": "genes.csv.gz"},
    "mouse_liver": {"snps": "snps.csv", "genes": "genes.csv.gz", "traits": "traits.csv"},
    "mouse_btbr": {"snps": "snps.csv.gz", "genes": "genes.csv", "traits": "traits.csv"},
}


def table(name):
    return pd.read_csv(shared_folder() / "data" / name, index_col=0)


def real(study, **files):
    return {key: table(f"{study}/{file}") for key, file in (FILES[study] | files).items()}


def yeast_positions():
    return [shared_folder() / "data" / "yeast" / f"{kind}_map.csv" for kind in ("snp", "gene")]


def edges_of(chain, source, target):
    edges = chain.edges
    return edges[(edges.source_layer == source) & (edges.target_layer == target)]


def learn(layers, **settings):
    """Without the predictor, which none of these figures needs."""
    return ew.learn_layers(layers, weights="refitted", **settings)


def shuffled(frame, seed):
    return frame.sample(frac=1, random_state=seed).set_axis(frame.index)


def studies():
    module, rows = problems("gaussian", "studies"), []
    for name in module.STUDIES:
        for seed in range(SEED, SEED + 5):
            truth = module.study(name, seed)
            chain = learn(truth.layers)
            held = [
                truth.causal[gene] in variants.split(", ")
                for snp, gene, variants in edges_of(chain, "snps", "genes")[
                    ["source", "target", "credible_set"]
                ].to_numpy()
                if int(snp[2:]) // module.LOCUS
                == int(truth.causal.get(gene, "rs-1")[2:]) // module.LOCUS
            ]
            counts = {
                k: v for k, v in module.judge(truth, chain.edges).items() if "mediators" not in k
            }
            rows.append({"study": name, **counts, "sets_with_the_cause": np.mean(held)})
    means = pd.DataFrame(rows).groupby("study", sort=False).mean()
    print_table("Eight studies, means of five seeds", means.reset_index().to_dict("records"))
    print(f"False: {means.eqtls_false.sum() / (means.eqtls_false + means.eqtls_right).sum():.1%}")


def nulls():
    rng, rows = np.random.default_rng(SEED), []
    snps = problems("gaussian", "studies").study("clean", SEED).layers["snps"]

    def noise(_):
        return {
            "snps": snps,
            "genes": pd.DataFrame(rng.normal(size=(400, 200)), snps.index).add_prefix("g"),
        }

    def mixed_up(study):
        snps, genes, *_ = real(study).values()
        return lambda run: {
            "snps": shuffled(snps, SEED + run),
            "genes": genes.sample(min(genes.shape[1], 800), axis=1, random_state=run),
        }

    for name, layers in {"noise": noise, **{f"{s}, shuffled": mixed_up(s) for s in FILES}}.items():
        gammas = np.resize([1, 0.5], 40)
        found = [
            len(edges_of(learn(layers(run), gamma=g), "snps", "genes"))
            for run, g in enumerate(gammas)
        ]
        rows.append(
            {
                "data": name,
                "runs": len(found),
                "with an eQTL": np.count_nonzero(found),
                "most": max(found),
            }
        )
    print_table("No true eQTL, with γ at 1 and 0.5 in turn", rows)
    few = {"snps": snps.iloc[:, ::500], "genes": noise(0)["genes"].iloc[:, :30]}
    everything = learn(few, refit=False, alpha_within=1e-6, alpha_between=1e-6)
    rows = [
        {
            "from": source,
            "pairs": len(p),
            "under 0.05": np.mean(p < 0.05),
            "Kolmogorov–Smirnov p": kstest(p, "uniform").pvalue,
        }
        for source in few
        for p in [edges_of(everything, source, "genes").p_value]
    ]
    print_table("p-values of all pairs in noise", rows)


def scan(snps, genes, components):
    """Every pair's correlation, given the genes' first principal components."""
    x, y = (
        ((each - each.mean()) / each.std()).fillna(0).to_numpy()
        for each in (snps.loc[genes.index], genes)
    )
    leading = np.linalg.svd(y, full_matrices=False)[0][:, :components]
    x, y = (each - leading @ (leading.T @ each) for each in (x, y))
    x, y = (each / np.maximum(np.linalg.norm(each, axis=0), 1e-9) for each in (x, y))
    return pd.DataFrame(x.T @ y, snps.columns, genes.columns)


def at(frame, rows, columns):
    return frame.to_numpy()[frame.index.get_indexer(rows), frame.columns.get_indexer(columns)]


def significant(r, freedom):
    return r > 1 / np.sqrt(1 + freedom / student.isf(0.025, freedom) ** 2)


def crosses():
    layers, snps, genes = real("yeast"), table("yeast/snp_map.csv"), table("yeast/gene_map.csv")
    chain = learn(layers, positions=yeast_positions())
    near = (snps.chr.to_numpy()[:, None] == genes.chr.to_numpy()) & (
        np.abs(np.subtract.outer(snps.pos.to_numpy(), genes.start.to_numpy())) <= CIS
    )
    near = pd.DataFrame(near, snps.index, genes.index)
    eqtls = edges_of(chain, "snps", "genes").sort_values("p_value")
    ours = eqtls[at(near, eqtls.source, eqtls.target)].drop_duplicates("target")
    glucose, ethanol = (
        scan(layers["snps"], each, 10)
        for each in (layers["genes"], table("yeast/genes_ethanol.csv.gz"))
    )
    cis = glucose.abs() * near
    best = cis.idxmax()[cis.max().sort_values(ascending=False).index]
    found = {"edgewise": (ours.source, ours.target, ours.weight.to_numpy())}
    for count in 2252, len(ours):
        pairs = best[:count].to_numpy(), best.index[:count]
        found[f"a scan's first {count:,}"] = (*pairs, at(glucose, *pairs))
    rows = [
        {"method": name, "genes": len(again), "replicated": again.sum(), "share": again.mean()}
        for name, (sources, targets, signs) in found.items()
        for again in [significant(at(ethanol, sources, targets) * np.sign(signs), 97)]
    ]
    print_table("yeast: genes with an eQTL within 50 kb, and those with p < 0.05 in ethanol", rows)
    hotspots, rows = chain.network.tables["hotspots"], []
    for name, (chromosome, position) in HOTSPOTS.items():
        own = hotspots[hotspots.chromosome.astype(int) == chromosome]
        own = own[(own.position - position).abs() <= CIS].head(1)
        rows += [
            {
                "hotspot": name,
                "off by (kb)": abs(row.position - position) / 1e3,
                "targets": row.targets,
                "first candidate": row.candidates.split(",")[0],
            }
            for row in own.itertuples()
        ]
    print_table(f"yeast: the known hotspots among {len(hotspots)}", rows)
    complexes = table("yeast/complexes.csv").groupby("gene").complex.agg(set)
    links = edges_of(chain, "genes", "genes")
    known = links[links.source.isin(complexes.index) & links.target.isin(complexes.index)]
    inside = [
        bool(complexes[a] & complexes[b]) for a, b in zip(known.source, known.target, strict=True)
    ]
    row = {
        "yeast gene-gene edges": len(links),
        "between genes of complexes": len(inside),
        "within one": np.mean(inside),
    }
    row["mouse_liver genes with an eQTL"] = edges_of(
        learn(real("mouse_liver")), "snps", "genes"
    ).target.nunique()
    print_table("Complexes, and the liver", [row])


def paths():
    module, rows = problems("gaussian", "studies"), []
    for name in module.PATHS:
        runs = []
        for seed in range(SEED, SEED + 20):
            truth = module.study(name, seed)
            chain = learn(truth.layers)
            runs.append(module.judge(truth, chain.edges, chain.paths()))
        rows.append(
            {"study": name}
            | {
                f"runs with a {kind} mediator": sum(run[f"mediators_{kind}"] > 0 for run in runs)
                for kind in ("right", "false")
            }
        )
    print_table("Paths, in 20 runs each", rows)
    rows = []
    for study, genes in [
        ("mouse_liver", "genes.csv.gz"),
        ("mouse_btbr", "genes.csv"),
        ("mouse_btbr", "genes_islet.csv"),
    ]:
        layers = real(study, genes=genes)
        chain = learn(layers)
        found, r = chain.paths(10_000), scan(layers["snps"], layers["traits"], 0)
        agree = significant(
            at(r, found.source, found.target) * np.sign(found.effect.to_numpy(float)),
            len(layers["traits"]) - 2,
        )
        rows.append(
            {
                "study": f"{study}/{genes}",
                "loci": len(chain.network.tables["loci"]),
                "paths": len(found),
                "with an association of their sign": agree.sum(),
            }
        )
    print_table("Paths in the mouse crosses", rows)


def total_effects():
    snps, genes = real("yeast").values()
    cases = {
        f"yeast, subset {k}": (snps, genes.sample(frac=0.75, random_state=SEED + k))
        for k in range(2)
    }
    cases |= {
        f"mouse_btbr/{file}": (*real("mouse_btbr", genes=file).values(),)[:2]
        for file in ("genes.csv", "genes_islet.csv")
    }
    rows = []
    for name, (x, y) in cases.items():
        effects = learn({"snps": x, "genes": y}).effects("snps", "genes")
        large = effects[effects.weight.abs() > 0.4]
        r = at(scan(x, y, 0), large.source, large.target) * np.sign(large.weight.to_numpy())
        slopes = effects.pivot(index="source", columns="target", values="total_effect").fillna(0)
        calls = x.loc[y.index, slopes.index]
        left = y[slopes.columns] - (calls - calls.mean()).fillna(0) @ slopes
        rows.append(
            {
                "study": name,
                "effects above 0.4": len(large),
                "without an association": 1 - significant(r, len(y) - 2).mean(),
                "genes fitted worse than by the mean": int(
                    (left.var() > y[slopes.columns].var()).sum()
                ),
            }
        )
    print_table("Total effects against plain regressions", rows)


def arrows(snps, genes, **settings):
    found = learn({"snps": snps, "genes": genes}, orient=True, **settings).network.tables[
        "oriented"
    ]
    return set(map(tuple, found[found.kind == "directed"][["source", "target"]].to_numpy())), len(
        found
    )


def directions():
    rows = []

    def compare(name, first, second):
        reversed_ = first[0] & {arrow[::-1] for arrow in second[0]}
        rows.append(
            {
                "samples": name,
                "edges": f"{first[1]}, {second[1]}",
                "arrows": f"{len(first[0])}, {len(second[0])}",
                "agree": len(first[0] & second[0]),
                "reverse": len(reversed_),
            }
        )

    for file in "genes.csv", "genes_islet.csv":
        snps, genes, _ = real("mouse_btbr", genes=file).values()
        for seed in range(SEED, SEED + 3):
            order = genes.sample(frac=1, random_state=seed)
            compare(
                f"halves of mouse_btbr/{file}", arrows(snps, order[::2]), arrows(snps, order[1::2])
            )
        compare(
            f"the same, whole and shuffled, {file}",
            arrows(snps, genes),
            arrows(shuffled(snps, SEED), genes),
        )
    conditions = (
        real("yeast", genes=file).values() for file in ("genes.csv.gz", "genes_ethanol.csv.gz")
    )
    compare(
        "yeast's conditions", *(arrows(*each, positions=yeast_positions()) for each in conditions)
    )
    print_table("Arrows from --orient", rows)


def memory():
    layers = genetic_study(300, 2000, 2000, seed=SEED).layers
    layers["genes"] = (
        layers["genes"].mask(np.random.default_rng(SEED).random((300, 2000)) < 0.03).round(4)
    )
    with tempfile.TemporaryDirectory() as scratch:
        for name, frame in layers.items():
            frame.to_csv(Path(scratch) / f"{name}.csv")
        files = (f"{name}={scratch}/{name}.csv" for name in layers)
        peak = measured_command(
            "layers", *files, "-o", f"{scratch}/out", "--memory=400MB", "--quiet"
        )[1]
    print_table(
        "--memory 400MB on 2,000 genes with 3% of their cells missing", [{"peak (MB)": peak}]
    )


if __name__ == "__main__":
    run_sections(__doc__, studies, nulls, crosses, paths, total_effects, directions, memory)
