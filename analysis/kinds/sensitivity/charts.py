from math import ceil

from matplotlib.figure import Figure

from analysis.dashboards import palette
from analysis.jobs.results import Result
from analysis.learners import LEARNERS, learner_label


def losses(result: Result, figure: Figure) -> None:
    table, sigmas = result.frame("losses"), result.parameters["sigmas"]
    shape = ceil(len(sigmas) / 2), min(len(sigmas), 2)
    panels = list(figure.subplots(*shape, sharey=True, squeeze=False).flat)
    for axes, sigma in zip(panels, sigmas, strict=False):
        learners = table[table["sigma"] == sigma].groupby("learner")
        for (key, rows), marker in zip(learners, palette.MARKERS, strict=False):
            axes.errorbar(
                rows["sigma_test"],
                rows["triplet"],
                yerr=[rows["triplet"] - rows["low"], rows["high"] - rows["triplet"]],
                marker=marker,
                capsize=3,
                color=LEARNERS[str(key)].colour,
                label=learner_label(str(key)),
            )
        axes.set(title=f"Trained with σ = {sigma:g}", xlabel="Test σ")
        axes.set_xticks(result.parameters["test_sigmas"])
    for unused in panels[len(sigmas) :]:
        unused.remove()
    panels[0].set_ylim(bottom=0)
    figure.supylabel("Share of triplets in the wrong order", fontsize="medium")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
