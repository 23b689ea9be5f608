"""Invented machines whose faults are known."""

import numpy as np
import pandas as pd


def pump(rows, seed, leak=0.0):
    """Three speeds. Pressure follows the speed, and a leak lowers it but leaves it in range."""
    rng = np.random.default_rng(seed)
    speed = rng.choice([10, 20, 30], rows) + rng.normal(0, 0.3, rows)
    pressure = 2 * speed + rng.normal(0, 0.3, rows) - leak
    return pd.DataFrame({"speed": speed, "pressure": pressure, "room": rng.normal(20, 2, rows)})


def fan(takes, seed, shake=1.0, samples=64):
    """Two speeds in turn, at 100 samples a second. `shake` scales the vibration along y."""
    rng = np.random.default_rng(seed)
    take, time = np.divmod(np.arange(takes * samples), samples)
    speed = 1 + take % 2
    turn = 0.5 * speed * time + rng.uniform(0, 7, takes)[take]
    x, y = speed * np.array([np.sin(turn), shake * np.cos(turn)]) + rng.normal(
        0, 0.1, (2, len(take))
    )
    return pd.DataFrame({"recording": take, "time_ms": 10 * time, "x": x, "y": y + 9.8})


def motion(takes, seed, samples=64):
    """Still, walking and running differ in how hard they shake a tilted sensor."""
    rng = np.random.default_rng(seed)
    take = np.arange(takes * samples) // samples
    noise = rng.normal(size=(len(take), 3)) * np.array([0.15, 1.5, 5])[take % 3, None]
    frame = pd.DataFrame(noise + np.array([4, 4, 8]), columns=["ax", "ay", "az"])
    return frame.assign(recording=take, label=np.array(["still", "walk", "run"])[take % 3])
