"""Usage: predict.py MODEL FOLDER...  Fits the split in each folder and writes its predictions."""

import sys
from pathlib import Path

import numpy as np
import torch

from models import DISCRETE, fit_early_stopped, standardise

torch.set_num_threads(1)
name = sys.argv[1]
for seed, folder in enumerate(map(Path, sys.argv[2:])):
    np.random.seed(seed)
    torch.manual_seed(seed)
    train, test, y, times = (np.loadtxt(folder / part) for part in ("train", "test", "y", "times"))
    train, test = standardise(train, train), standardise(test, train)
    model = fit_early_stopped(name, train, *y.T.astype("float32"))
    curves = model.predict_surv_df(test)
    if name in DISCRETE:
        survival = [np.interp(times, curves.index, curve) for curve in curves.values.T]
    else:
        steps = np.vstack([np.ones(len(test)), curves.values])
        # The margin covers times that were rounded to single precision.
        survival = steps[np.searchsorted(curves.index, times * (1 + 1e-5), side="right")].T
    np.savetxt(folder / "survival", survival, fmt="%.8g")
    if name == "cox":
        np.savetxt(folder / "risk", model.predict(test))
