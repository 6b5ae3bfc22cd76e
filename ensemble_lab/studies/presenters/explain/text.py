"""A tree, one row's path, the first split's rivals and the importances, as plain text."""

import textwrap

import pandas as pd

from ensemble_lab.report import digits
from ensemble_lab.runs import Run
from ensemble_lab.studies.presenters.explain.selection import excerpts, first_cell

DEPTH_SHOWN = 4
_FEATURES_SHOWN = 8
_WIDTH = 80


def describe(run: Run) -> str:
    """What the terminal and the page show of the explained models."""
    blocks = []
    for excerpt in excerpts(run, "nodes"):
        nodes = first_cell(excerpt.rows)
        path = run.tables["path"]
        blocks.append(_titled("The tree", excerpt.label, _tree(nodes)))
        own = path[path["cell"] == nodes["cell"][0]]
        blocks.append(_titled("The chosen row's path", excerpt.label, _path(own, nodes)))
    for excerpt in excerpts(run, "splits", by_data=True):
        blocks.append(
            _titled("Each feature's best first split", excerpt.label, _splits(excerpt.rows))
        )
    for excerpt in excerpts(run, "importance", by_data=True):
        blocks.append(_titled("Importance, as shares", excerpt.label, _importance(excerpt.rows)))
    return "\n\n".join(blocks)


def percent(share: float) -> str:
    """A share with the digits that its size needs."""
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.{0 if share >= 0.9995 else 1}%}"


def outcomes(nodes: pd.DataFrame) -> list[str]:
    """What each node predicts: its mean, the positive class's share, or its leading classes."""
    shares = nodes.filter(regex="^share: ").rename(columns=lambda name: name[len("share: ") :])
    if shares.empty:
        places = digits.decimals(nodes["value"].tolist(), [nodes["value"].std() / 10])
        return [f"mean {digits.number(value, places)}" for value in nodes["value"]]
    if shares.shape[1] == 2:
        label = positive_class(nodes)
        return [f"{percent(value)} {label}" for value in nodes["value"]]
    return [
        ", ".join(f"{share:.0%} {label}" for label, share in row.nlargest(3).items())
        for _, row in shares.iterrows()
    ]


def positive_class(nodes: pd.DataFrame) -> str:
    """The positive class's label; the target's name where that label is a mere 1 or yes."""
    label = next(
        name[len("share: ") :]
        for name in reversed(nodes.columns)
        if name.startswith("share: ") and nodes[name].equals(nodes["value"])
    )
    return nodes["target"].iloc[0] if label.lower() in {"1", "true", "yes"} else label


def _titled(title: str, label: str, lines: list[str]) -> str:
    return "\n".join([f"{title} ({label})" if label else title, *lines])


def _fit(line: str, indent: str) -> str:
    return textwrap.fill(line, _WIDTH, subsequent_indent=indent, max_lines=3, placeholder=" …")


def _tree(nodes: pd.DataFrame) -> list[str]:
    shown = nodes[nodes["depth"] <= DEPTH_SHOWN]
    lines, margins = [], {0: ""}
    for node, outcome in zip(shown.itertuples(), outcomes(shown), strict=True):
        branch, below = {"": ("", ""), "yes": ("├─ yes: ", "│  "), "no": ("└─ no: ", "   ")}[
            node.answer
        ]
        margins[node.node] = margins[node.parent] + below
        line = f"{margins[node.parent]}{branch}{outcome} ({percent(node.share_of_rows)} of rows)"
        if node.question:
            line += f". {node.question}?" if node.depth < DEPTH_SHOWN else " …"
        lines.append(_fit(line, margins[node.node] + "│    "))
    if len(shown) < len(nodes):
        lines.append(
            f"The top {DEPTH_SHOWN} levels; the table of nodes has all {len(nodes):,} nodes."
        )
    return lines


def _path(path: pd.DataFrame, nodes: pd.DataFrame) -> list[str]:
    steps = [
        _fit(f"  {step.question}? It is {step.row_value}, so {step.answer}.", "    ")
        for step in path.iloc[:-1].itertuples()
    ]
    if len(steps) > 10:
        steps[10:] = [f"  … and {len(steps) - 10} more questions, in the table of the path."]
    passed = nodes[nodes["node"].isin(path["node"])]
    return [*steps, f"  Its leaf: {outcomes(passed)[-1]} (rows: {path['rows'].iloc[-1]:,})."]


def _splits(rows: pd.DataFrame) -> list[str]:
    best = first_cell(rows).head(_FEATURES_SHOWN)
    places = digits.decimals([best["impurity"][0]])
    short = "{:.3e}".format if best["impurity"][0] >= 1e7 else lambda x: digits.number(x, places)
    table = pd.DataFrame(
        {
            "rows yes": best["rows_left"].map("{:,}".format),
            "impurity": best["impurity_left"].map(short),
            "rows no": best["rows_right"].map("{:,}".format),
            "impurity ": best["impurity_right"].map(short),
            "weighted": best["weighted_impurity"].map(short),
            "drop": best["drop"].map(lambda drop: f"{drop:.3g}"),
        }
    )
    return [*_aligned(table, best["question"]), f"Impurity before: {short(best['impurity'][0])}."]


def _importance(rows: pd.DataFrame) -> list[str]:
    table = rows.pivot_table("share", ["candidate", "method"], "feature", sort=False)
    leaders = table.mean().nlargest(5).index
    shown = table[leaders].map("{:.0%}".format).rename(columns=lambda name: _clip(name, 9))
    return _aligned(shown, pd.Series([f"{method}: {name}" for name, method in table.index]))


def _clip(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def _aligned(table: pd.DataFrame, labels: pd.Series) -> list[str]:
    lines = table.to_string(index=False).splitlines()
    width = min(labels.str.len().max(), max(12, _WIDTH - 1 - len(lines[0])))
    return [
        f"{_clip(label, width):{width}} {line}"
        for label, line in zip(["", *labels], lines, strict=True)
    ]
