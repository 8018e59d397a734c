"""COIN as plain float64 loops, one particle at a time, with exact table counts.

It shares nothing with the kernel, not even its random numbers. Symbols are the paper's.
"""

import math

import numba
import numpy as np

P, K, SENSORY, GAMMA = 100, 10, 0.03, 0.1
BETA, M, V, T1, TX, TXX, TZ, TXZ, B1, BY, A, D, B, MP, VP, W = range(16)
NAMES = ("sigma_q", "mu_a", "sigma_a", "sigma_d", "alpha", "rho", "sigma_m", "sigma_b", "alpha_e")


def reference_run(values, perturbations, cues, random):
    """Return the output on each trial. NaN is no feedback; cues count from 0, or are all -1."""
    return _run(*(float(values[name]) for name in NAMES), perturbations, cues, random)


@numba.njit
def _tables(n, theta, s, random):
    count = 0
    for i in range(n):
        count += random.random() * (theta + s + i) <= theta
    return count


@numba.njit
def _truncated(mean, sd, random):
    for _ in range(100):
        a = random.normal(mean, sd)
        if 0 < a < 1:
            return a
    # Far in a tail, the distribution is nearly exponential from the nearer end.
    end = min(max(mean, 0.0), 1.0)
    return min(abs(end - random.exponential(sd * sd / abs(mean - end))), 1 - 1e-9)


@numba.njit
def _run(sq, mu_a, sa, sd, alpha, rho, sm, sb, alpha_e, perturbations, cues, random):
    q, r, kappa = sq**2, SENSORY**2 + sm**2, alpha * rho / (1 - rho)
    kinds = cues.max() + 2
    held = np.zeros((P, K, 16))
    held[:, 0, BETA] = 1
    n = np.zeros((P, K, K), np.int64)
    e = np.zeros((P, K, kinds), np.int64)
    omega = np.ones((P, kinds))
    created = np.zeros(P, np.int64)
    latest = np.zeros(P, np.int64)
    log_weights = np.zeros(P)
    parents = np.zeros(P, np.int64)
    outputs = np.zeros(len(cues))
    seen = 0
    for t in range(len(cues)):
        k = cues[t]
        seen = max(seen, k + 1)
        felt = not math.isnan(perturbations[t])
        y = perturbations[t] + random.normal(0, math.sqrt(r))
        for p in range(P):
            c = latest[p]
            candidates = min(created[p] + 1, K)
            leaving = n[p, c].sum()
            weights = output = 0.0
            for j in range(candidates):
                h = held[p, j]
                aa, ad, dd = 1 / sa**2 + h[TXX] / q, h[TX] / q, 1 / sd**2 + h[T1] / q
                ha, hd = mu_a / sa**2 + h[TXZ] / q, h[TZ] / q
                precision = aa - ad * ad / dd
                a = h[A] = _truncated((ha - ad * hd / dd) / precision, precision**-0.5, random)
                d = h[D] = random.normal((hd - ad * a) / dd, math.sqrt(1 / dd))
                if sb > 0:
                    s = 1 / (1 / sb**2 + h[B1] / r)
                    h[B] = random.normal(s * h[BY] / r, math.sqrt(s))
                w = (alpha * h[BETA] + kappa * (j == c) + n[p, c, j]) / (alpha + kappa + leaving)
                if k >= 0:
                    w *= (alpha_e * omega[p, k] + e[p, j, k]) / (alpha_e + e[p, j].sum())
                is_new = j == created[p]
                h[MP] = d / (1 - a) if is_new else a * h[M] + d
                h[VP] = q / (1 - a * a) if is_new else a * a * h[V] + q
                weights += w
                output += w * (h[MP] + h[B])
                h[W] = math.log(w)
                if felt:
                    h[W] -= 0.5 * ((y - h[MP] - h[B]) ** 2 / (h[VP] + r) + math.log(h[VP] + r))
            outputs[t] += output / weights / P
            largest = held[p, :candidates, W].max()
            weights = 0.0
            for j in range(candidates):
                held[p, j, W] = math.exp(held[p, j, W] - largest)
                weights += held[p, j, W]
            log_weights[p] = largest + math.log(weights)

        if felt or k >= 0:
            edges = np.cumsum(np.exp(log_weights - log_weights.max()))
            offset = random.random()
            parent = 0
            for p in range(P):
                while edges[parent] < (p + offset) / P * edges[-1]:
                    parent += 1
                parents[p] = parent
            held, n, e, omega = held[parents], n[parents], e[parents], omega[parents]
            created, latest = created[parents], latest[parents]

        for p in range(P):
            before = created[p]
            candidates = min(before + 1, K)
            left = random.random() * held[p, :candidates, W].sum() - held[p, 0, W]
            c = 0
            while left > 0 and c < candidates - 1:
                c += 1
                left -= held[p, c, W]
            n[p, latest[p], c] += 1
            if k >= 0:
                e[p, c, k] += 1
            latest[p] = c
            count = created[p] = max(before, c + 1)
            for j in range(count):
                h = held[p, j]
                informed = felt and j == c
                g = 1 / (h[VP] + r) if informed else 0.0
                error = y - h[B] - h[MP] if informed else 0.0
                m, v = h[MP] + h[VP] * g * error, h[VP] * (1 - h[VP] * g)
                if j < before:
                    variance = h[V] - (h[A] * h[V]) ** 2 * g
                    x = random.normal(h[M] + h[A] * h[V] * g * error, math.sqrt(variance))
                    f = h[A] * x + h[D]
                    gain = q / (q + r) if informed else 0.0
                    mean = f + gain * (y - h[B] - f) if informed else f
                    z = random.normal(mean, math.sqrt(q * (1 - gain)))
                    h[T1] += 1
                    h[TX] += x
                    h[TXX] += x * x
                    h[TZ] += z
                    h[TXZ] += x * z
                else:
                    z = random.normal(m, math.sqrt(v))
                if informed:
                    h[B1] += 1
                    h[BY] += y - z
                h[M], h[V] = m, v

            total = 0.0
            for j in range(min(count + 1, K)):
                shape = GAMMA if j == count else 0.0
                for i in range(count if j < count else 0):
                    tables = _tables(n[p, i, j], alpha * held[p, j, BETA], kappa * (i == j), random)
                    shape += max(tables, 1) if i == j == 0 else tables
                held[p, j, BETA] = max(random.standard_gamma(shape), 1e-30)
                total += held[p, j, BETA]
            for j in range(K):
                held[p, j, BETA] /= total
            total = 0.0
            for cue in range(seen + 1 if k >= 0 else 0):
                shape = GAMMA if cue == seen else 0.0
                for j in range(count):
                    shape += _tables(e[p, j, cue], alpha_e * omega[p, cue], 0.0, random)
                omega[p, cue] = max(random.standard_gamma(shape), 1e-30)
                total += omega[p, cue]
            for cue in range(seen + 1 if k >= 0 else 0):
                omega[p, cue] /= total
    return outputs
