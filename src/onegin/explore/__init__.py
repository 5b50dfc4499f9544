"""Ways to look at models, which need the `explore` extra."""
