"""Write the paper's files, and the index that leads through them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ensemble_lab.paper import beside
from ensemble_lab.paper.parts import Experiment, Reproduction
from ensemble_lab.report.files import destinations, publish
from ensemble_lab.report.tables.markdown import markdown_table, markdown_text

INDEX = "README.md"
LEDGER = ".paper.json"  # Not a report's, so that a paper in a run's folder leaves the report alone.

_OPENING = (
    "`ensemble-lab paper` wrote this page, and computed every number and finding on it. Each table "
    "is in `tables/` as Markdown, CSV and LaTeX. Each figure is in `figures/` as PNG and PDF, with "
    "its numbers as CSV."
)


def publish_paper(
    folder: Path,
    experiments: Sequence[Experiment],
    works: Mapping[str, str],
    reproductions: Sequence[Reproduction],
) -> dict[str, str]:
    """Replace the last paper in `folder`, and return the name that each file got."""
    files = {name: content for part in experiments for name, content in part.files.items()}
    files |= beside.source_files(works, reproductions)
    names = destinations(folder, files, LEDGER)
    contents = [f"| [{part.name}](#{part.name}) | {_asked(part)} |" for part in experiments]
    blocks = [
        "# Tree ensembles on financial data",
        _OPENING,
        "\n".join(["| Experiment | Question |", "| --- | --- |", *contents]),
        f"## {beside.TITLE}",
        beside.tally(reproductions),
        f"All of them, with the credits and the commands: {_links('sources', names)}.",
    ]
    if (differing := beside.differences(reproductions)).rows:
        blocks.append(f"#{markdown_table(differing)}")
    for part in experiments:
        blocks += _section(part, names)
    return publish(folder, files | {INDEX: ("\n\n".join(blocks) + "\n").encode()}, LEDGER)


def _asked(part: Experiment) -> str:
    state = " (Not run again.)" if part.files else " (No results.)"
    return markdown_text(part.question) + (state if part.absence else "")


def _links(stem: str, names: Mapping[str, str]) -> str:
    formats = {"Markdown": "md", "CSV": "csv", "LaTeX": "tex"}
    whole = ", ".join(f"[{word}]({names[f'tables/{stem}.{end}']})" for word, end in formats.items())
    alone = [
        f"[{Path(path).stem.removeprefix(f'{stem}-')}]({names[path]})"
        for path in names
        if path.startswith(f"tables/{stem}-")
    ]
    return f"{whole}; each alone in LaTeX: {', '.join(alone)}"


def _section(part: Experiment, names: Mapping[str, str]) -> list[str]:
    blocks = [f"## {part.name}", f"**{markdown_text(part.question)}**"]
    blocks += map(markdown_text, filter(None, [part.absence, *part.findings]))
    blocks.append(f"```\n{part.command}\n```")
    if part.absence:
        kept = [names[path] for path in sorted(part.files)]
        blocks += [f"![{Path(path).stem}]({path})" for path in kept if path.endswith(".png")]
        tables = [f"[{Path(path).name}]({path})" for path in kept if path.startswith("tables/")]
        return [*blocks, f"The tables: {', '.join(tables)}."] if tables else blocks
    for path, caption in part.captions.items():
        blocks += [f"![{Path(path).stem}]({names[path]})", f"*{markdown_text(caption)}*"]
    blocks += [f"#{markdown_table(table)}" for table in part.tables]
    blocks += [f"Note: {markdown_text(note)}" for note in part.notes]
    return [*blocks, f"The tables, with the method: {_links(part.name, names)}."]
