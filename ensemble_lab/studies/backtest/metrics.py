"""The metrics of `study=backtest`, and its declaration."""

from dataclasses import replace

from ensemble_lab.evaluation.cross_section import ic_metrics
from ensemble_lab.evaluation.declaration import Declaration
from ensemble_lab.evaluation.metrics import Metric, Periods


def _per_period_and_year(metric: Metric, yearly: str, label: str, margin: float) -> list[Metric]:
    """A figure per period, and the same per year with its own `margin`."""
    return [
        replace(metric, period="period", yearly=yearly),
        replace(metric, name=yearly, label=label, period="year", margin=margin),
    ]


def _mean_of(name: str, column: str) -> list[Metric]:
    """The mean of a column of the table `returns`, per period and per year."""
    metric = replace(_MEAN, name=name, label="", periods=Periods("returns", column))
    return _per_period_and_year(metric, f"annual_{name}", f"annual {metric.label}", 0.005)


def _of_benchmark(metric: Metric) -> Metric:
    """The same figure for the benchmark, which only describes."""
    return replace(
        metric,
        name=metric.benchmark or "",
        higher_is_better=None,
        label=f"benchmark's {metric.label}",
        scale="linear",
        periods=metric.periods and metric.periods._replace(column="benchmark"),
        benchmark=None,
        yearly=metric.yearly and f"benchmark_{metric.yearly}",
    )


_MEAN = Metric(
    "mean_return", True, unit="return", margin=0.0005, periods=Periods("returns", "return")
)
_VOLATILITY = Metric(
    "volatility",
    unit="return",
    scale="log",
    margin=0.01,
    periods=Periods("returns", "return", "volatility"),
)
_SHARPE = Metric(
    "sharpe",
    True,
    label="Sharpe ratio",
    margin=0.01,
    periods=Periods("returns", "return", "sharpe"),
)
_SPREAD = Metric("sharpe_spread", label="spread of Sharpe ratios")
_PORTFOLIO = [
    replace(metric, benchmark=f"benchmark_{metric.name}")
    for metric in (
        *_per_period_and_year(_MEAN, "annual_return", "annual return", 0.005),
        *_per_period_and_year(_VOLATILITY, "annual_volatility", "annual volatility", 0.01),
        *_per_period_and_year(_SHARPE, "annual_sharpe", "annual Sharpe ratio", 0.05),
        Metric("max_drawdown", False, unit="return"),
        Metric("final_wealth", True),
        Metric("trades", unit="count"),
        Metric("turnover", unit="share", period="period"),
        Metric("assumed_returns"),
    )
]

DECLARATION = Declaration(
    metrics=[
        *_PORTFOLIO,
        *map(_of_benchmark, _PORTFOLIO),
        *_mean_of("excess_return", "excess"),
        Metric("t_stat", True, label="t of the excess return"),
        Metric("p_value", label="p-value of the excess return"),
        Metric("t_stat_newey_west", True, label="Newey-West t of the excess return"),
        Metric("p_value_newey_west", label="Newey-West p of the excess return"),
        *ic_metrics("returns"),
        *_mean_of("top_minus_bottom", "top_minus_bottom"),
        Metric("top_minus_bottom_t", True, label="t of top minus bottom"),
        *_mean_of("alpha", "abnormal"),
        Metric("alpha_t", True, label="t of alpha"),
        Metric("factor_periods", label="periods with factors"),
        Metric("break_even_cost", True, label="break-even cost", unit="return"),
        *_per_period_and_year(
            _SPREAD, "annual_sharpe_spread", "spread of annual Sharpe ratios", 0.05
        ),
        Metric("assets_held"),
        Metric("assets_offered"),
        Metric("periods"),
    ],
    deciding=["sharpe"],
    shown=["sharpe", "excess_return", "t_stat_newey_west"],
    # A backtest's period and costs are its circumstances, not ways of doing better.
    problem_keys=[
        "study.start",
        "study.warmup",
        "study.end",
        "study.cost",
        "study.missing_return",
        "study.carry",
        "study.delay",
        "study.weights",
        "study.side",
        "study.quantiles",
        "study.subperiods",
        "study.factors",
        "study.periods_per_year",
    ],
    # A long-short portfolio's return is already a difference, so it is no rival of a long one's.
    problem_values={"study.rule": ["long_short"]},
    deflated={
        "deflated_sharpe": Periods("returns", "return"),
        "deflated_excess_sharpe": Periods("returns", "excess"),
    },
    presenter="backtest",
)
