"""Config files as arguments: recipes, OmegaConf and Hydra."""
