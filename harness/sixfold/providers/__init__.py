"""One request and reply shape, and the routes that carry it to a model."""

SKIP_OPENAI_LIBRARY = "EXPERIMENTAL_OPENAI_BASE_LLM_HTTP_HANDLER"
"""With this variable, litellm sends the same body for a fifth less CPU. Only a process of our own
sets it: litellm reads it at every call, a host program's too."""
