"""From a model written in plain Python to a compiled Kalman filter.

A model looks like this:

    class Smoothing(TrialModel):
        states = ("x",)
        parameters = (Parameter("rate", 0.2, (0, 1)),)

        def start(self, p):
            return {"last_error": 0}

        def update(self, state, p, trial):
            felt = (trial.error + state.last_error) / 2
            return {"x": state.x + p.rate * felt, "last_error": trial.error}

- `x` is a *state*: it receives noise, so the filter tracks how uncertain it is.
- `last_error` is *memory*: it too is carried from trial to trial, but without noise.
- A `Recurrence` is a carried variable's first value, and the formula for its next.
- A `Program` is all the recurrences, with what to keep of each trial and after the last.
- A `Loop` is a compiled program. It runs along *stretches*: consecutive rows of a table of trials,
  such as one person's, on each of which the model starts afresh.

Read the files in this order:

1. `expressions`: stand-ins for numbers, which record the arithmetic that is done to them.
2. `traversal` and `derivatives`: what can be done with such a record.
3. `equations` and `recording`: one trial of a model, found by running its methods on stand-ins.
4. `steps` and `cost`: that trial inside a Kalman filter or a simulation, still as a record.
5. `tabulation`, `vectors`, `codegen` and `loops`: the record as machine code, run over trials.

Nothing here imports a model. `recording.Recordable` says all that is asked of one.
"""
