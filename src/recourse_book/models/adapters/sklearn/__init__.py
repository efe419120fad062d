"""A fitted scikit-learn estimator, and the preprocessing before it."""
