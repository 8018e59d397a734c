"""Any model over a grid of parameters and settings.

A sweep passes through these modules in turn:

1. `study`, `grid` and `files` read what the user asked for.
2. `planning` and `variants` spell it out as a `Plan`, which cuts itself into chunks.
3. `running` has each chunk simulated and scored (`scoring`), and pools the scores (`totals`). With
   `chunks` and `digest` it keeps finished chunks on disk, so that a stopped sweep can go on.
4. `designs` ranks any training designs. `summary`, `figures` and `panel` present the result.

Nothing here knows a family. All that it asks of a model is `Model.simulate`.
"""
