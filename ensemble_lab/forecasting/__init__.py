"""From a run to forecasts for new rows: refit a cell, save the model, load it and predict."""
