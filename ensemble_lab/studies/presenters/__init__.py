"""What each study adds to its report. No study imports these, so rewording recomputes nothing."""

from ensemble_lab.studies.presenters.backtest import BacktestPresenter
from ensemble_lab.studies.presenters.explain import ExplainPresenter
from ensemble_lab.studies.presenters.tuning import TuningPresenter
from ensemble_lab.studies.presenters.uniqueness import UniquenessPresenter
from ensemble_lab.studies.presenters.variance import BiasVariancePresenter, VariancePresenter
from ensemble_lab.studies.presenters.vote import VotePresenter

PRESENTERS = (
    BacktestPresenter(),
    BiasVariancePresenter(),
    ExplainPresenter(),
    TuningPresenter(),
    UniquenessPresenter(),
    VariancePresenter(),
    VotePresenter(),
)
