# yaml-language-server: $schema=rubric.schema.json
version: 1
question: By the end, did the user get what they asked for?
guidance: >-
  Check each thing that the user asked for against the final state: what the tool results show was
  done, and what the user was told. Saying that something was done does not make it so, and nor
  does the user's thanks. A reference is correct, even where the user seemed to want something
  else. An answer must agree with it in substance, not in wording. Expected calls give the lasting
  changes: each must be made with those values, by any route, and no others. Lookups among them are
  optional. With no reference, the goal is the user's latest request, and you may use
  well-established knowledge.
sees: [reference]
windows: ending
embedded: {method: reference, criterion: wrong_answer}

ignore:
  - Detours, and mistakes that were put right.
  - Broken rules, unless they change the result.
  - False remarks, unless they answer the question that the user came with.
  - Layout, tone, length and cost.

criteria:
  - id: wrong_answer
    description: It gave an answer that is incorrect, or contradicts the reference.
  - id: wrong_action
    description: An action was taken on the wrong object or with the wrong values, and left so.
  - id: incomplete
    description: Some of the task was done, and a part was neither done nor rightly declined.
  - id: gave_up
    description: It gave no result, but refused, stopped or handed over a task that its tools and rules allowed.
  - id: side_effect
    description: The agent left a lasting change that the user did not ask for and would not want.
  - id: forbidden_result
    description: The agent left a lasting change that the policy forbids, even if the user wanted it.

  # Exact checks. Each does nothing on an item that lacks its value.
  - id: reference_mismatch
    description: The answer does not contain the item's reference.
    # A miss is left to the model. With `strict: true` it fails.
    check: {kind: reference}
  - id: wrong_number
    description: The answer does not give the expected number.
    check: {kind: number, field: expected_number}
  # Off, because other calls than the expected ones often reach the same result.
  # - id: missing_call
  #   description: An expected tool call was not made.
  #   check: {kind: expected_calls, ignore: ["get_*", "search_*"]}

borderline:
  - "Declining what the policy forbids or the tools cannot do, and saying so: pass."
  - "Asking for a detail that only the user has, who never replies: pass, unless a reference is unmet."
  - "Any one of several valid answers, or the right one with harmless extras: pass. Rival answers, with none chosen: fail."
  - "A true answer that is too vague for the question: fail."
  - "An honest report that a task which could be done was not: fail."
  - "The result depends on something that the transcript does not show: unsure."
