"""Drafts for a person to review: rules from a policy, and rubric edits from labels."""
