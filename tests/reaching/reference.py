"""The paper's equations as a plain NumPy step loop, sharing no code with the package."""

import numpy as np
from scipy.linalg import solve_continuous_are

H = 0.001
Q, R = np.diag([3000, 7000, 30, 70, 0.0003, 0.0007]), np.eye(2)
G1, G2 = np.array([[0.075, 0], [0.025, 0]]), np.array([[0, -0.025], [0, 0.075]])
A0 = np.array([[-1, -10.8], [10.8, -1]])
D3, D4 = np.array([[-0.5, 1], [1, 0.5]]), np.array([[1, 0.5], [-0.5, 1]])
B = np.vstack([np.zeros((4, 2)), np.eye(2) / 0.05])


def dynamics(stiffness=((0, 0), (0, 0)), viscosity=((0, 0), (0, 0))):
    zero, one = np.zeros((2, 2)), np.eye(2)
    middle = [np.array(stiffness) / 1.3, (np.array(viscosity) - 10 * one) / 1.3, one / 1.3]
    return np.block([[zero, one, zero], middle, [zero, zero, -one / 0.05]])


NULL = dynamics()
DIVERGENT = dynamics(stiffness=[[150, 0], [0, 0]])
VELOCITY = dynamics(viscosity=0.7 * np.array([[13, -18], [18, 13]]))
P0 = solve_continuous_are(NULL, B, Q, R)
K0 = B.T @ P0


def reach(a, gain, noise, limit, gamma0=0.0, hidden_time=1.0):
    """Return the states (one more than the steps) and realised inputs of a trial."""
    x, s = np.array([0, -0.25, 0, 0, 0, 0]), np.zeros(2)
    states, inputs = [x], []
    for n in noise:
        u = -gain @ x
        if gamma0:
            u = u + gamma0 * s
            kick = D3 @ x[4:] * n[2] + D4 @ x[4:] * n[3]
            s = s + (H * A0 @ s + H**0.5 * kick) / hidden_time
        w = u + (G1 @ u * n[0] + G2 @ u * n[1]) / H**0.5
        x = x + H * (a @ x + B @ w)
        states.append(x)
        inputs.append(w)
        if x[0] ** 2 + x[1] ** 2 < 0.0125**2 or abs(x[0]) > limit or abs(x[1]) > 1:
            break
    return np.array(states), np.array(inputs)


def q(z):
    i, j = np.triu_indices(z.shape[1])
    return z[:, i] * z[:, j] * np.where(i == j, 1, 2)


def features(states, inputs, interval=5):
    steps = len(inputs) // interval * interval
    x, after, w = states[:steps], states[1 : steps + 1], inputs[:steps]
    cost = H * ((x @ Q * x).sum(1) + (w @ R * w).sum(1))
    psi = H * q(np.hstack([x, w]))
    phi = np.column_stack([q(after) - q(x) - q(after - x), cost])
    return psi.reshape(-1, interval, 36).sum(1), phi.reshape(-1, interval, 22).sum(1)


def advantage(fit, value):
    upper = np.zeros((8, 8))
    upper[np.triu_indices(8)] = fit @ np.append(value[np.triu_indices(6)], 1)
    return upper + np.triu(upper, 1).T


def run(a, noises, limit):
    """Learn from one trial for each array of noise (step, 2), and return the last gain."""
    value, gain = P0, K0
    for k, noise in enumerate(noises, 1):
        psi, phi = features(*reach(a, gain, noise, limit))
        norms = np.linalg.norm(psi, axis=0)
        fit = np.linalg.lstsq(psi / norms, phi)[0] / norms[:, None]
        f = advantage(fit, value)
        value = value + (f[:6, :6] - f[:6, 6:] @ np.linalg.solve(f[6:, 6:], f[6:, :6])) / (k + 50)
        f = advantage(fit, value)
        gain = np.linalg.solve(f[6:, 6:], f[6:, :6])
    return gain
