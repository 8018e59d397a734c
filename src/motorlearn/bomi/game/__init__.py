"""The target game, as people play it.

Samples flow one way. A sensor yields readings, `feed` checks them on a thread of its own, and
`rules` turns them into the stages of a game. `loop` joins these to the `window`, to the markers of
`events` and to the folder on disk, and `play` sets it all up.

`connect` opens a sensor by its name. The plain ones are in `sensors`; `serial_port` and `lsl` each
hold a `device`, which can be unplugged.
"""
