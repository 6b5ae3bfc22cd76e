import pandas as pd
import pytest

from ensemble_lab import prepare, run

QUICK = ("estimator=tree", "report=tables")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_predictions_name_the_rows_of_the_file_as_it_is_now(stocks):
    options = ("dataset.path=p.csv", "dataset.time=date", "dataset.entity=asset")
    results = []
    for frame in (stocks, stocks[::-1]):
        frame.to_csv("p.csv", index=False)
        done = run("dataset=file", "dataset.target=value", *options, *QUICK)
        found = done.predictions
        given = frame.iloc[found.row - 2]  # The header is row 1.
        assert found[["date", "entity", "y"]].to_numpy().tolist() == (
            given[["date", "asset", "value"]].to_numpy().tolist()
        )
        results.append((done.folder / "results.csv").read_bytes())
    assert results[0] == results[1]


def test_predictions_carry_index_labels_and_notes_tell_of_ignored_dates(stocks):
    frame = stocks.set_axis([f"é{n}" for n in range(36)])
    frame.loc["é3", "value"] = None
    done = run("dataset.target=value", "dataset.features=[close]", *QUICK, dataset=frame)
    assert done.predictions.y.tolist() == frame.value[done.predictions.row].tolist()
    assert "set dataset.time=date" in done.notes[0]


@pytest.mark.parametrize("index", [[7] * 36, pd.MultiIndex.from_product([range(12), range(3)])])
def test_an_index_without_plain_labels_gives_positions(stocks, index):
    data = prepare(stocks[::-1].set_axis(index), "value", time="date", entity="asset")
    assert data.source_row.tolist() == list(range(35, -1, -1))
