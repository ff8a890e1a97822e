version: 1

# Who judges a dimension that names nobody: a folder under judges/, or a list of them for a panel.
# `embedded` is a small model that runs on this machine, so nothing is sent or spent. It can judge
# only outcome against a reference, and grounding. `sixfold grade --model ID` makes a folder for a
# stronger model and tells you its name.
judge: embedded

# Every file under rubrics/ is a dimension. Give one a judge of its own (`rules: NAME`), accept its
# exact checks alone (`cost: checks`), or switch it off (`format: off`).
dimensions:
  outcome:
  process:
  rules:
  format:
  cost:
  grounding:

# Your rules for every item, so that no command can forget `--policy`.
# policy: policy.yaml

# Where your records keep what sixfold does not find by itself.
# fields:
#   reference: info.expected_answer

# Replace emails, phone and card numbers and keys with placeholders before anything is sent or stored.
# redact: true
