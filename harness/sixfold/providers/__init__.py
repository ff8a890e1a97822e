"""One request and reply shape, and the routes that carry it to a model."""
