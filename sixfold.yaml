version: 1

# The example needs no key: the embedded model judges the outcome, and the other dimensions accept
# their exact checks alone. Grounding has none, so it is shown as untested.
# `sixfold grade --model ID` has a model read all six.
dimensions:
  outcome: embedded
  process: checks
  rules: checks
  format: checks
  cost: checks
  grounding: checks

# The example's agents are made up, so their names do not tell who made them.
families:
  atlas-2: atlas
  breeze-mini: breeze
  quill-pro: quill
