"""A whole family in a few lines: reaction times that shorten with practice."""
