"""What a layer is adjusted for: covariates, ancestry, depth, hidden factors and relatedness."""
