"""One file per study: data and models in, scores and tables out."""
