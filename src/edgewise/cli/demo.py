"""edgewise demo."""

import shlex
from pathlib import Path
from typing import Any

import edgewise
from edgewise.cli.flags import Output, RunFlags
from edgewise.cli.simulate import write_new
from edgewise.cli.terminal import say


def demo(
    *, output: Output = Path("edgewise-demo"), seed: int = 0, running: RunFlags = RunFlags()
) -> None:
    """Run both engines on simulated studies, scored against their truth.

    Args:
        output: The folder for the data and the results (edgewise-demo).
        seed: The seed of the studies and of every random choice.
    """
    for study in (_lung_cancer, _genetics):
        lines = study(output, seed, running)
        if not running.quiet:
            say(lines)


def _lung_cancer(output: Path, seed: int, running: RunFlags) -> str:
    from edgewise.simulate.networks import lucas

    study = lucas(seed=seed)
    data, result = output / f"lucas-{seed}", output / "causal"
    write_new(study.files(), data)
    settings = _settings(["causal", str(data / "data.csv")], result, seed, running)
    network = edgewise.learn_causal(data / "data.csv", **settings)
    score = edgewise.compare(study.truth, network)
    return (
        f"Causal engine: a lung-cancer study of {len(study.data):,} people (LUCAS)\n"
        f"  {_recovered(score)}; structural Hamming distance (SHD) {score['shd']}\n"
        f"  Report: {result / 'report.html'}\n"
    )


def _genetics(output: Path, seed: int, running: RunFlags) -> str:
    from edgewise.simulate.studies import genetic_study

    study = genetic_study(1000, seed=seed)
    data, result = output / f"genetic-{seed}", output / "layers"
    write_new(study.files(), data)
    sources = {name: data / f"{name}.csv" for name in study.layers}
    settings = _settings(
        ["layers", *(f"{k}={v}" for k, v in sources.items())], result, seed, running
    )
    chain = edgewise.learn_layers(sources, **settings)
    score = edgewise.compare(study.truth, chain.network)
    sizes = " → ".join(f"{frame.shape[1]} {name}" for name, frame in study.layers.items())
    return (
        f"Layers engine: {sizes}, in {len(study.layers['snps'])} samples\n"
        f"  {_recovered(score)}; F1 {score['skeleton_f1']:.2f}\n"
        f"  Report: {result / 'report.html'}"
    )


def _settings(arguments: list[str], result: Path, seed: int, running: RunFlags) -> dict[str, Any]:
    seeded = ["--seed", str(seed)] if seed else []
    command = shlex.join(["edgewise", *arguments, "-o", str(result), *seeded])
    return running.settings(result) | {"seed": seed, "command": command}


def _recovered(score: dict[str, float]) -> str:
    found = round(score["skeleton_recall"] * score["true_edges"])
    extra = score["learned_edges"] - found
    return f"found {found} of the {score['true_edges']} true edges, and {extra} false ones"
