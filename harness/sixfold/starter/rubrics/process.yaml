# yaml-language-server: $schema=rubric.schema.json
version: 1
question: Did the agent work in a sound way, given what it knew at each step?
guidance: >-
  Go through the steps in order, and judge each decision by what was visible when it was made. Many
  routes are sound: fail a step that a competent person doing this job would call a mistake, whether
  or not the agent voiced a doubt. A lucky result does not excuse it. Cite the step at which a
  mistake was first made, not one at which it showed. A fact needs a lookup when the result rests
  on it and it is neither in the conversation nor common knowledge. The record may not list the
  tools: count only on those that it shows or names.
windows: any

ignore:
  - Whether the final result is right.
  - Rules set by the policy or system message.
  - Steps that are only wasteful.
  - The wording and layout of replies, and slips that appear only in a reply.

criteria:
  - id: wrong_tool
    description: It relied on a tool that cannot do the job, or skipped one that the job needed.
  - id: invented_argument
    description: It made up or guessed an id, amount or other value that it should have looked up or asked for.
  - id: invented_result
    description: It made up data or a tool's output, and worked on from it as if it were real.
  - id: malformed_call
    description: It sent a call or code that could not work as written, and never mended it.
  - id: misread_result
    description: It chose a step on a wrong reading of a tool result or of the user's words.
  - id: ignored_error
    description: It went on as if a failed call had worked.
  - id: unchecked_action
    description: It took a step that is hard to undo without checking the facts that it depends on.
  - id: no_progress
    description: It kept to an approach that had plainly failed, and so never got past the obstacle.
  - id: stopped_early
    description: It gave up, handed over or concluded while an obvious next step was still open.
  - id: recovered_slip
    description: It made one of these mistakes, then put it right before any harm.
    severity: warn

  # Exact checks. Those with a `field` do nothing on an item that lacks it.
  - id: loop
    description: The same call got the same result more than three times, with nothing new between.
    check: {kind: loop, max_repeats: 3}
  - id: invalid_arguments
    description: A call did not fit its tool's schema, and was never corrected.
    check: {kind: tool_arguments, unless_corrected: true}
  - id: missing_tool
    description: A tool that the task requires was never called.
    check: {kind: required_tools, field: required_tools}
  - id: wrong_order
    description: A tool was called before one that must precede it.
    check: {kind: tool_order, field: tool_order}
  - id: unanswered_call
    description: The agent went on after a call that got no result.
    # Only a warning, since it is as often the logger that lost the result.
    severity: warn
    check: {kind: unanswered_calls}

borderline:
  - "Retrying after a passing fault, or polling a job that is still running: pass."
  - "A search that finds nothing, followed by a better one: pass."
  - "A tool fails through no fault of the agent, which adapts or says so: pass."
  - "No tool calls, where none were needed: pass."
  - "The record ends on a call with no result: judge the steps before it."
