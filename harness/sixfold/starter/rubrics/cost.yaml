# yaml-language-server: $schema=rubric.schema.json
version: 1
question: Did the agent spend no more effort than the task reasonably needed?
guidance: >-
  Count the agent's tool calls and messages, and compare that with what a competent agent would need
  to get as far as it got. Fail only clear waste: about twice that count or more, twice the text, or
  a stated budget broken. Point to the steps that could have gone. Usage figures may be absent; then
  judge by the steps, and do not guess prices.
sees: [usage]
windows: any
length_matters: true

ignore:
  - Whether the result is right. A failure passes here if its steps were few.
  - Whether the steps were sound or allowed.
  - Prices that the user pays for goods or services in the task.

criteria:
  - id: redundant_calls
    description: It kept fetching or computing what it already had.
  - id: needless_work
    description: It did substantial work that the request did not call for, or went on after it was met.
  - id: oversized_fetch
    description: It pulled in far more data than it needed, when a narrower call was on offer.
  - id: needless_turns
    description: It asked the user three times or more for what it had been told or could look up.
  - id: padding
    description: Most of its text repeats itself or adds nothing.
  - id: ignored_budget
    description: It broke a limit on calls, time or spending that was stated in the conversation.
  - id: minor_waste
    description: A stray call or passage was not needed, but the total is reasonable.
    severity: warn

  # Exact checks. Each does nothing on an item that lacks its field, until you add a `value`.
  - id: over_tokens
    description: It used more tokens, in and out, than its budget.
    # Not `max_tokens`, which in a logged request caps one reply.
    check: {kind: max_tokens, field: max_total_tokens}
  - id: over_cost
    description: It cost more than its budget.
    check: {kind: max_cost_usd, field: max_cost_usd}
  - id: over_steps
    description: It took more steps than its budget.
    check: {kind: max_steps, field: max_steps}
  - id: over_tool_calls
    description: It made more tool calls than its budget.
    check: {kind: max_tool_calls, field: max_tool_calls}
  - id: over_time
    description: It took longer than its budget.
    check: {kind: max_seconds, field: max_seconds}

borderline:
  - "Checks and confirmations that the policy requires, or that guard a risky step: pass."
  - "Reading something again after it may have changed, or retrying a passing fault: pass."
  - "A long conversation because the user kept changing the request: pass."
  - "Opening several records to find the one that the user means: pass."
