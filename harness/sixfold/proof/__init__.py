"""Proving a pass rate, or a winner, by what people say of a random sample of one run."""
