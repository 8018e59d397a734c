"""From a model written in plain Python to a compiled Kalman filter.

Read the files in this order:

1. `expressions`: stand-ins for numbers, which record the arithmetic that is done to them.
2. `traversal` and `derivatives`: what can be done with such a record.
3. `equations` and `recording`: one trial of a model, found by running its methods on stand-ins.
4. `steps` and `cost`: that trial inside a Kalman filter or a simulation, still as a record.
5. `codegen` and `loops`: the record as machine code that repeats it over trials.

Nothing here imports a model. `recording.Recordable` says all that is asked of one.
"""
