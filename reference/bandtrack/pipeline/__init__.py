"""The stages of `fast` in float, and the engine that runs them."""
