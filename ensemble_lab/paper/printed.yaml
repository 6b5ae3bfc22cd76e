# The figures that the three source works print, and the run that gives ours.
#
# A topic:   run        its overrides. With several seeds, ours is the mean and the range; a draw
#                       from the same distribution falls outside the range of 39 one time in 20.
#            by         parameters whose values open the names of the facts
#            otherwise  the explanation of a difference that has no `why` of its own
# A figure:  printed    as printed, in quotes; `step` is its rounding, if not its last digit
#            formula    in place of `printed`: the fact that holds the work's formula, evaluated
#            ours       a fact, as facts.py names them
#            each       repeats the figure, with each word in place of {}
# Verdicts are computed, and an explanation is shown only beside a figure that differs.

works:
  post: A post on decision trees for settlement fails, whose author we do not know.
  chapter: >-
    RiskLabAI's chapter on ensemble methods, after López de Prado (2018), Advances in Financial
    Machine Learning, chapter 6. It prints formulas and no numbers, so we evaluate its formulas.
  notebook: Guillaume Coqueret's notebook "Decision trees and extensions".

topics:
  - work: post
    title: the tree of depth 3
    run: [experiment=settlement_tree, seed=range(39), study.permutations=0]
    note: &unpublished >-
      The post's trades are not published. Ours are drawn from a model that was tuned to these
      figures, so agreement shows a like problem and is no independent confirmation.
    otherwise: >-
      Our trades come from a guess at the post's unpublished generator, and even the right one would
      leave one figure in 20 outside the range.
    figures:
      - {name: Training trades, printed: "15,000", ours: root rows}
      - {name: Fails, printed: "884", ours: root sum}
      - {name: Fail rate, printed: "5.89%", ours: root value}
      - {name: Gini of all, printed: "0.1109", ours: root impurity}
      - {name: First question, printed: ssi_mismatch, ours: root feature}
      - {name: "No mismatch: trades", printed: "14,240", ours: root.yes rows}
      - {name: "No mismatch: fails", printed: "567", ours: root.yes sum}
      - {name: "No mismatch: Gini", printed: "0.0765", ours: root.yes impurity}
      - {name: "Mismatch: trades", printed: "760", ours: root.no rows}
      - {name: "Mismatch: fails", printed: "317", ours: root.no sum}
      - {name: "Mismatch: Gini", printed: "0.4863", ours: root.no impurity}
      - {name: Gini of the split, printed: "0.0972", ours: ssi_mismatch weighted_impurity}
      - name: Drop by {}
        each: [ssi_mismatch, cross_border, new_counterparty]
        printed: ["0.0137", "0.0009", "0.0009"]
        ours: "{} drop"
      - {name: "Hours late, no mismatch", printed: "5.2", ours: root.yes cut on hours_late}
      - {name: "Hours late, mismatch", printed: "2.5", ours: root.no cut on hours_late}
      - {name: Importance of trade size, printed: "0.0%", ours: gain share of notional}
      - {name: The example trade's risk, printed: "8.7%", ours: leaf}

  - work: post
    title: depth against AUC
    run: [experiment=depth_vs_auc, seed=range(39)]
    by: [estimator.max_depth]
    note: *unpublished
    otherwise: >-
      Our trades come from a guess at the post's unpublished generator. Deep trees depend on its
      details, such as how the hours are spread, and the post does not give those.
    figures:
      - name: "Leaves, depth: {}"
        each: &depths [1, 3, 5, 8, 12, no limit]
        printed: ["2", "8", "28", "107", "341", "1,324"]
        ours: "{}: train leaves"
      - name: "Training AUC, depth: {}"
        each: *depths
        printed: ["0.664", "0.757", "0.801", "0.827", "0.884", "1.000"]
        ours: "{}: train auc"
      - name: "Test AUC, depth: {}"
        each: *depths
        printed: ["0.669", "0.758", "0.810", "0.797", "0.696", "0.584"]
        ours: "{}: test auc"

  - work: chapter
    title: the variance of a bagged forecast
    run: [experiment=bagging_variance, estimator=bagging]
    by: [estimator.n_estimators]
    note: >-
      The formula is σ²(ρ + (1 - ρ)/N), with σ² and ρ from pilot ensembles. Ours is the variance of
      real ensembles, fitted on other training sets.
    otherwise: Both sides are simulated, so one figure in 20 falls outside by chance.
    figures:
      - name: N = {}
        each: [1, 2, 5, 10, 20, 50, 100]
        formula: "{}: test variance_formula"
        ours: "{}: test variance_measured"

  - work: chapter
    title: P(X > N/k) as the accuracy of a vote
    run: [study=vote, "study.n_classes=2,3", "study.p=0.4,0.6", "study.n_estimators=10,11,100,101"]
    by: [study.n_classes, study.p, study.n_estimators]
    note: >-
      N independent voters choose among k classes, each rightly with probability p. Ours is the
      exact chance that the right class wins.
    figures:
      - &vote
        name: k = 2, p = 0.6, N = {}
        each: [11, 101]
        formula: "2, 0.6, {}: test threshold_probability"
        ours: "2, 0.6, {}: test vote_accuracy"
      - <<: *vote
        each: [10, 100]
        why: The formula counts a tied vote as lost, where a coin would win half of them.
      - name: k = 3, p = 0.4, N = {}
        each: [10, 100]
        formula: "3, 0.4, {}: test threshold_probability"
        ours: "3, 0.4, {}: test vote_accuracy"
        why: >-
          With three classes or more, passing N/k votes does not win: a rival can have more. So the
          formula overstates the accuracy.

  - work: notebook
    title: the diamonds tree
    run: [experiment=diamonds_tree]
    note: The three cuts part very small, small, large and very large diamonds.
    figures:
      - {name: Mean price, printed: "3,933", ours: root value}
      - {name: Best feature of the scan, printed: carat, ours: best feature}
      - {name: "The scan's minimum, in carats", printed: "1.0", ours: carat threshold}
      - {name: First cut, printed: "1", step: 0.1, ours: root cut on carat}
      - {name: "Under 1 carat: share", printed: "65%", ours: root.yes share_of_rows}
      - {name: "Under 1 carat: price", printed: "1,633", ours: root.yes value}
      - {name: "Under 1 carat: cut", printed: "0.63", ours: root.yes cut on carat}
      - {name: "Very small: share", printed: "46%", ours: root.yes.yes share_of_rows}
      - {name: "Very small: price", printed: "1,052", ours: root.yes.yes value}
      - {name: "Small: share", printed: "19%", ours: root.yes.no share_of_rows}
      - {name: "Small: price", printed: "3,059", ours: root.yes.no value}
      - {name: "From 1 carat: share", printed: "35%", ours: root.no share_of_rows}
      - {name: "From 1 carat: price", printed: "8,142", ours: root.no value}
      - {name: "From 1 carat: cut", printed: "1.5", ours: root.no cut on carat}
      - {name: "Very large: share", printed: "12%", ours: root.no.no share_of_rows}
      - {name: "Very large: price, to 1,000", printed: "12,000", step: 1000, ours: root.no.no value}
      - {name: "Large: share", printed: "24%", ours: root.no.yes share_of_rows}
      - {name: "Large: price", printed: "6,140", ours: root.no.yes value}
      - {name: "Large: split on", printed: clarity, ours: root.no.yes feature}
      - {name: "Large, low clarity: price", printed: "5,371", ours: root.no.yes.yes value}
      - {name: "Large, high clarity: price", printed: "8,535", ours: root.no.yes.no value}

  - work: notebook
    title: the stock trees
    run: [experiment=stock_trees, &rows "study.forecast_rows=[0,999,3332]"]
    by: [dataset.normalize, dataset.classes]
    note: Rows are numbered as in the notebook. Importance is rpart's, with surrogate splits.
    otherwise: &other_file >-
      We know of no cause. Other versions of the data file give other figures, so check yours first.
    figures:
      - {name: "Raw: first feature", printed: P2B, ours: "false, none: root feature"}
      - {name: "Raw: first cut", printed: "0.23", ours: "false, none: root cut on P2B"}
      - {name: "Raw: rows below it", printed: "8", ours: "false, none: root.yes rows"}
      - {name: "Raw: their mean return", printed: "0.3", ours: "false, none: root.yes value"}
      - {name: Best feature of the scan, printed: Mkt_Cap, ours: "true, none: best feature"}
      - {name: The scan's minimum, printed: "0.48", ours: "true, none: Mkt_Cap threshold"}
      - {name: First cut, printed: "0.48", ours: "true, none: root cut on Mkt_Cap"}
      - {name: Share above it, printed: "53%", ours: "true, none: root.no share_of_rows"}
      - {name: Share below it, printed: "47%", ours: "true, none: root.yes share_of_rows"}
      - name: Importance of {}
        each: [Prof_Marg, D2E, Mkt_Cap, P2B, Vol_1M]
        printed: ["0.3450010", "0.2442460", "0.2408473", "0.1479721", "0.1320031"]
        ours: "true, none: gain with surrogates of {}"
      - name: Leading features
        printed: Mkt_Cap, P2B
        ours: "true, none: gain with surrogates leaders"
        why: >-
          The notebook's chart and text attach the sorted importances to feature names in another
          order. Its own printed values, in the rows above, put Prof_Marg and D2E first.
      - name: Forecast, row {}
        each: &numbers [1, 1000, 3333]
        printed: ["0.01007559", "0.01007559", "0.03057492"]
        ours: "true, none: row {} value"
      - name: Positive returns
        printed: "55%"
        ours: "true, sign: root value"
        why: The notebook gives this share in its text, and none of its code computes it.
      - {name: "Two classes: first feature", printed: Mkt_Cap, ours: "true, sign: root feature"}
      - name: "Two classes: up, row {}"
        each: *numbers
        printed: ["0.5877061", "0.4264706", "0.5877061"]
        ours: "true, sign: row {} up"
      - name: "Three classes: buy, row {}"
        each: *numbers
        printed: ["0.4676949", "0.3785311", "0.4676949"]
        ours: "true, threshold: row {} up"
      - name: "Three classes: hold, row {}"
        each: *numbers
        printed: ["0.2263443", "0.1581921", "0.2263443"]
        ours: "true, threshold: row {} flat"
      - name: "Three classes: sell, row {}"
        each: *numbers
        printed: ["0.3059608", "0.4632768", "0.3059608"]
        ours: "true, threshold: row {} down"

  - work: notebook
    title: the forest and XGBoost on returns
    run: [experiment=stock_ensembles, *rows, seed=range(39), study.permutations=0]
    by: [estimator]
    note: >-
      Forecasts for three rows, and importance as gain. They depend on R's random numbers, so they
      can match only in distribution.
    otherwise: &chance >-
      The notebook shows one random draw, and one such figure in 20 falls outside the range.
    figures:
      - name: "Forest: row {}"
        each: [1, 1000]
        printed: ["-0.05031840", "-0.03475235"]
        ours: "random_forest: row {} value"
      - name: "Forest: row 3333"
        printed: "0.22706953"
        ours: "random_forest: row 3333 value"
        why: &unusual >-
          The notebook's draw is unusual for R too. Over seeds 101 to 200, randomForest 4.7 gave at
          most 0.223 for row 3333 (mean 0.156) and at most 2.99 for Mkt_Cap (mean 2.71).
      - name: "Forest: gain, Mkt_Cap"
        printed: "3.004441"
        ours: "random_forest: gain of Mkt_Cap"
        why: *unusual
      - name: "Forest: gain, {}"
        each: [Vol_1M, P2B, D2E, Prof_Marg]
        printed: ["3.274516", "2.818915", "2.576378", "2.896019"]
        ours: "random_forest: gain of {}"
      - name: "XGBoost: row {}"
        each: *numbers
        printed: ["0.017173918", "-0.007077186", "0.048499655"]
        ours: "xgboost: row {} value"

  - work: notebook
    title: the forest on two classes
    run:
      - study=explain
      - dataset=coqueret
      - dataset.classes=sign
      - *rows
      - seed=range(39)
      - study.permutations=0
      - sampler=subsample
      - estimator.n_estimators=12
      - estimator.max_features=4
      - estimator.max_samples=3000
      - estimator.voting=hard
    note: These depend on R's random numbers, so they can match only in distribution.
    otherwise: *chance
    figures:
      - name: Votes for up, row {}
        each: *numbers
        printed: ["0.7500000", "0.3333333", "0.9166667"]
        ours: row {} up
      - name: Importance of {}
        each: [Vol_1M, Mkt_Cap, P2B, D2E, Prof_Marg]
        printed: ["366.4950", "256.0144", "283.9017", "247.1468", "299.1531"]
        ours: gain of {}

  - work: notebook
    title: XGBoost on three classes
    run:
      - study=explain
      - dataset=coqueret
      - dataset.classes=threshold
      - *rows
      - study.permutations=0
      - estimator=xgboost
      - estimator.n_estimators=10
      - estimator.max_depth=4
      - estimator.tree_method=exact
      - estimator.base_score=0.5
    otherwise: *other_file
    figures:
      - name: Low, row {}
        each: *numbers
        printed: ["0.3525243", "0.4430076", "0.2909596"]
        ours: row {} down
      - name: Middle, row {}
        each: *numbers
        printed: ["0.1776711", "0.1766661", "0.2133605"]
        ours: row {} flat
      - name: High, row {}
        each: *numbers
        printed: ["0.4698047", "0.3803263", "0.4956798"]
        ours: row {} up

  - work: notebook
    title: the backtest
    run: [experiment=coqueret_backtest]
    note: >-
      Figures are monthly. Like the notebook, the experiment leaves out January 2021, although that
      month has a forward return.
    otherwise: *other_file
    figures:
      - {name: "Equal weight: mean", printed: "0.00952691", ours: test benchmark_mean_return}
      - {name: "Equal weight: volatility", printed: "0.04694945", ours: test benchmark_volatility}
      - {name: "Equal weight: Sharpe ratio", printed: "0.2029185", ours: test benchmark_sharpe}
      - {name: "XGBoost: mean", printed: "0.01179321", ours: test mean_return}
      - {name: "XGBoost: volatility", printed: "0.05411423", ours: test volatility}
      - {name: "XGBoost: Sharpe ratio", printed: "0.2179318", ours: test sharpe}
      - {name: Mean difference, printed: "0.002266304", ours: test excess_return}
      - {name: "Its 95% interval, from", printed: "-0.0007422896", ours: excess low}
      - {name: "Its 95% interval, to", printed: "0.0052748976", ours: excess high}
      - {name: t-statistic, printed: "1.488", ours: test t_stat}
      - {name: Degrees of freedom, printed: "155", ours: degrees of freedom}
      - {name: p-value, printed: "0.1388", ours: test p_value}
      - name: Months that hold ten stocks
        printed: "156"
        ours: dates holding 10
        why: >-
          The notebook speaks of ten stocks throughout, but its code takes those strictly above a
          quantile, and holds fewer when forecasts tie there. We follow the code.
