"""The built-in learners of reaches, one file each."""
