"""Failure modes: recurring kinds of mistake, named by a model and kept by the user."""
