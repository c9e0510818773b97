"""The PyMC models, their likelihoods and simulators."""
