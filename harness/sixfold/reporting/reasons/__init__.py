"""The sentences that results and records carry, as functions of the figures behind them.

Records store these sentences, so lower layers may import this package. It imports only `core` and
`stats`, and no logic reads what it returns.
"""
