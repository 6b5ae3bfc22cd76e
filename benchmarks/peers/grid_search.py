"""Tune scikit-learn's forest as its users do, with five folds on all cores."""

import sys
from pathlib import Path

import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import GridSearchCV

X = pd.read_parquet(sys.argv[1])
y, tested = X.pop("y"), X.pop("tested")
space = {
    "max_depth": [3, 5, 8, 12, 16, None],
    "min_samples_split": [2, 10, 40, 100],
    "max_features": ["sqrt", 1.0],
}
forest = RandomForestClassifier(random_state=0)
search = GridSearchCV(forest, space, scoring="neg_brier_score", cv=5, n_jobs=-1)
forecast = search.fit(X[~tested], y[~tested]).predict_proba(X[tested])[:, 1]
Path("brier.txt").write_text(str(brier_score_loss(y[tested], forecast)))
