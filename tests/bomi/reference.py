"""The HML model as its equations read: every joint, double precision, true normal noise."""

import numba
import numpy as np


def reference_run(interface, schedule, values, random, phi=None, effort=False):
    """Return one run's measures by name, each with one entry a trial."""
    phi = interface.basis() if phi is None else phi
    steps = np.round(schedule.duration / 0.01).astype(int) - (1 if schedule.entry_radius else 2)
    names = ("gamma", "eta", "mu", "k_p", "sigma_u", "sigma_q", "delay", "bow", "sigma_e")
    w = interface.cursor_map @ np.linalg.pinv(phi)
    rows, learned, u, what = _run(
        np.array(interface.cursor_map),
        np.array(phi),
        w,
        schedule.start,
        schedule.target,
        schedule.resets,
        steps,
        np.round(schedule.error_time / 0.01).astype(int) - 1,
        schedule.entry_radius,
        tuple(float(values.get(name, 0)) for name in names),
        random,
        effort,
    )
    measures = dict(zip(("reaching_error", "straightness", "accuracy"), rows.T, strict=True))
    measures["weight_error"] = np.linalg.norm(w - learned, 2, axis=(1, 2)) / np.linalg.norm(w, 2)
    if effort:
        driving = (np.linalg.pinv(what @ phi) @ what @ phi @ u[..., None])[..., 0]
        measures["driving_effort"] = np.linalg.norm(driving, axis=1)
        measures["exploratory_effort"] = np.linalg.norm(u - driving, axis=1)
    return measures


def worst_first(errors, session_trials, count=4, on_start=2):
    """Return the targets, from 0, that the order "worst" gives a player with these errors."""
    latest, chosen = dict.fromkeys(range(count), np.inf), []
    for trial, error in enumerate(errors):
        here = chosen[-1] if trial % session_trials else on_start
        chosen.append(max((target for target in latest if target != here), key=latest.get))
        latest[chosen[-1]] = error
    return chosen


@numba.njit(cache=True)
def _run(c, phi, w, start, target, resets, steps, error_step, radius, values, random, effort):
    gamma, eta, mu, k_p, sigma_u, sigma_q, delay, bow, sigma_e = values
    dt, a = 0.01, 10.0
    h, m = phi.shape
    what = np.zeros((2, h))
    what[0, h - 2] = what[1, h - 1] = 1e-4
    x, want, miss, b, s = np.zeros(2), np.zeros(2), np.zeros(2), np.zeros(h), np.zeros(h)
    measures, u_at_peak = np.zeros((len(steps), 3)), np.zeros((len(steps), m))
    learned, what_at_peak = np.zeros((len(steps), 2, h)), np.zeros((len(steps), 2, h))
    for trial in range(len(steps)):
        u, dq, g = np.zeros(m), np.zeros(m), target[trial]
        if resets[trial]:
            _copy(start[trial], x)
        line = g[0] - start[trial, 0], g[1] - start[trial, 1]
        length = np.hypot(line[0], line[1])
        off = (line[0] * (x[1] - g[1]) - line[1] * (x[0] - g[0])) / length
        widest, squares, peak, n = abs(off), off**2, 0.0, 0
        while n < steps[trial]:
            if n >= round(delay / dt):
                for j in range(h):
                    b[j] = s[j] = 0.0
                    for i in range(m):
                        b[j] += phi[j, i] * dq[i]
                        s[j] += phi[j, i] * u[i]
                pull = bow * np.exp(-(n - round(delay / dt)) * dt / 0.2) if bow else 0.0
                error2 = 0.0
                for k in range(2):
                    error = g[k] + pull * (2.5 - g[k]) - x[k]
                    error2 += error**2
                    want[k], miss[k] = k_p * error, 0.0
                    for j in range(h):
                        want[k] -= what[k, j] * s[j]
                        miss[k] += (w[k, j] - what[k, j]) * b[j]
                    for i in range(m):
                        x[k] += dt * c[k, i] * u[i]
                for j in range(h):
                    s[j] = what[0, j] * want[0] + what[1, j] * want[1]
                length2, noise = 0.0, np.sqrt(sigma_u**2 + sigma_e**2 * min(error2, 25))
                for i in range(m):
                    drive = 0.0
                    for j in range(h):
                        drive += phi[j, i] * s[j]
                    dq[i] += dt * (u[i] - a * dq[i]) + dt**0.5 * sigma_q * random.standard_normal()
                    u[i] += dt * eta * (drive - mu * u[i])
                    u[i] += dt**0.5 * noise * random.standard_normal()
                    length2 += u[i] ** 2
                if effort and length2 > peak:
                    peak = length2
                    _copy(u, u_at_peak[trial])
                    _copy(what, what_at_peak[trial])
                for k in range(2):
                    for j in range(h):
                        what[k, j] += dt * gamma * miss[k] * b[j]
            n += 1
            off = (line[0] * (x[1] - g[1]) - line[1] * (x[0] - g[0])) / length
            widest, squares = max(widest, abs(off)), squares + off**2
            distance = np.sqrt((g[0] - x[0]) ** 2 + (g[1] - x[1]) ** 2)
            if n <= error_step[trial]:
                measures[trial, 0] = distance
            if distance <= radius:
                break
        measures[trial, 1] = widest / length
        measures[trial, 2] = np.sqrt((n + 1) / squares)
        _copy(what, learned[trial])
    return measures, learned, u_at_peak, what_at_peak


@numba.njit(cache=True)
def _copy(source, destination):
    for n, value in enumerate(source.flat):
        destination.flat[n] = value
