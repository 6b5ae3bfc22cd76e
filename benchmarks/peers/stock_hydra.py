"""The headline grid as a stock Hydra app: one scikit-learn forest per cell."""

from pathlib import Path

import hydra
import pandas as pd
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

DEFAULTS = {"data": "", "max_depth": None, "n_estimators": 100, "weighting": "uniform", "seed": 0}
ConfigStore.instance().store("config", DEFAULTS)


@hydra.main(config_name="config", version_base="1.3")
def cell(config: DictConfig) -> None:
    from shared_forest import areas

    trades = pd.read_parquet(f"{config.data}/{config.seed}.parquet")
    (area,) = areas(
        trades, config.max_depth, config.seed, [config.n_estimators], [config.weighting]
    )
    (Path(HydraConfig.get().runtime.output_dir) / "auc.txt").write_text(str(area))


if __name__ == "__main__":
    cell()
