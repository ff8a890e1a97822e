"""A `Grader` in the shape that another tool expects. Each module imports only its own host."""
