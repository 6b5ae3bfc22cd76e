"""What the explained models ask first, and which features they rely on."""

from itertools import compress

import pandas as pd

from ensemble_lab.report import words
from ensemble_lab.runs import Run
from ensemble_lab.studies.presenters.explain.selection import (
    MAX_SHOWN,
    excerpts,
    first_cell,
    mean_shares,
)

_LEADERS = 3


def first_questions(run: Run) -> list[str]:
    """The top of each tree, where the run explains nothing but single trees."""
    done = run.cells["cell"][run.cells["status"] == "done"]
    if "nodes" not in run.tables or not done.isin(run.tables["nodes"]["cell"]).all():
        return []
    asked = {}
    for excerpt in excerpts(run, "nodes"):
        nodes = first_cell(excerpt.rows)
        top = nodes[(nodes["depth"] <= 1) & (nodes["question"] != "")]
        if len(top):
            asked[excerpt.label] = [
                f"“{node.question}?”" + (f" if {node.answer}" if node.answer else "")
                for node in top.itertuples()
            ]
    if len(asked) == 1:
        ((first, *then),) = asked.values()
        return [f"the tree first asks {first}" + (f", then {words.listing(then)}" if then else "")]
    firsts = [f"{first} ({label})" for label, (first, *_) in asked.items()]
    return [f"the trees first ask {words.listing(firsts)}"] if firsts else []


def most_important(run: Run) -> list[str]:
    """The features whose shuffling hurts on held-out rows, by the figure's own intervals."""
    leaders, features = {}, 0
    for excerpt in excerpts(run, "importance", by_data=True):
        shuffled = excerpt.rows[excerpt.rows["method"] == "permutation"]
        features = max(features, shuffled["feature"].nunique())
        for candidate, own in mean_shares(shuffled).groupby("candidate", sort=False):
            leaders[excerpt.label, candidate] = _clear_leaders(own)
    if not leaders:
        return []
    if not any(leaders.values()):
        return ["no feature's shuffling clearly raises the error on held-out rows"]
    chance = f"of {features:,} features, about one in forty would pass that test by luck"
    return [*_agreement(leaders), _leaders_words(leaders), chance if features >= 20 else ""]


def _clear_leaders(shares: pd.DataFrame) -> list[str]:
    clear = shares[shares["low"] > 0].nlargest(_LEADERS, "value")
    return clear.index.get_level_values("feature").tolist()


def _agreement(leaders: dict[tuple[str, str], list[str]]) -> list[str]:
    """Whether several models of one dataset rely on the same features."""
    first, *others = leaders.values()
    if not others or len({data for data, _ in leaders}) > 1:
        return []
    common = [feature for feature in first if all(feature in other for other in others)]
    models = f"the {len(leaders)} models"
    if not common:
        return [f"{models} do not agree: no feature is among the three that matter most to each"]
    extent = (
        "agree" if all(len(own) == len(common) for own in leaders.values()) else "agree in part"
    )
    verb = "is" if len(common) == 1 else "are"
    return [f"{models} {extent}: {words.listing(common)} {verb} among the top three of each"]


def _leaders_words(leaders: dict[tuple[str, str], list[str]]) -> str:
    varies = [len(set(names)) > 1 for names in zip(*leaders, strict=True)]
    names = [", ".join(compress(name, varies)) for name in leaders]
    clauses = [
        words.listing(own) + (f" ({name})" if name else "")
        for name, own in zip(names, leaders.values(), strict=True)
        if own
    ]
    text = f"shuffling hurts held-out forecasts most for {'; '.join(clauses[:MAX_SHOWN])}"
    if unclear := len(leaders) - len(clauses):
        text += f"; in {unclear:,} of the {len(leaders):,} models, no feature's clearly does"
    return text
