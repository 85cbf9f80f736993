"""The files of a study as layers and covariates, with their samples matched."""
