"""The HTTP server of `niyet serve`. It needs none of training's libraries."""
