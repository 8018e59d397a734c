"""The target game, as people play it.

Samples flow one way. A sensor (`sensors`) yields readings, `feed` checks them on a thread of its
own, and `rules` turns them into the stages of a game. `loop` joins these to the `window` and to the
folder on disk, and `play` sets it all up.
"""
