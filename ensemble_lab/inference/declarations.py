"""Read a study's declaration from a run folder."""

from ensemble_lab.errors import InputError
from ensemble_lab.evaluation.declaration import Declaration
from ensemble_lab.evaluation.metrics import Metric
from ensemble_lab.inference import migration
from ensemble_lab.runs import Run


def declaration_of(run: Run, study: str | None = None) -> Declaration:
    """What `study` declared, with the user's own metrics. By default the first cell's study."""
    study = run.cells["study"].iloc[0] if study is None else study
    stored = run.manifest["studies"].get(study)
    try:
        declared = Declaration.from_data(stored) if stored else migration.declaration(run, study)
    except (KeyError, TypeError, AttributeError):
        raise InputError(
            f"The manifest in {run.folder} has a damaged entry for study={study}; "
            "run the command again."
        ) from None
    users = run.manifest["metrics"].items()
    return declared.with_users([Metric(name, higher, of_forecasts=True) for name, higher in users])
