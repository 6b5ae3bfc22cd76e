"""All of Hydra: overrides in, plain resolved configs out."""
