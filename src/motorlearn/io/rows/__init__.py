"""Tables whose rows are people's trials: who did which, and the options `drop` and `join`."""
