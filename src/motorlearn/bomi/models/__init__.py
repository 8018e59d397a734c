"""The built-in learners of the target game, one file each."""
