"""pycox's models, built and trained as its own examples do."""

import math
import tempfile
import warnings

import numpy as np
import torchtuples as tt
from pycox import models
from pycox.models.cox_time import MLPVanillaCoxTime

warnings.filterwarnings("ignore", category=UserWarning, module="torchtuples|pycox")

DISCRETE = {
    "piecewise": models.PCHazard,
    "logistic_hazard": models.LogisticHazard,
    "deephit": models.DeepHitSingle,
}


def build(name, x, time, status, hidden, cuts=20, batch_norm=False, dropout=None):
    """Return the untrained model and the outcome in the form that it trains on."""
    layers = {"batch_norm": batch_norm, "dropout": dropout}
    optimiser = tt.optim.Adam(0.01)
    if name == "cox":
        net = tt.practical.MLPVanilla(x.shape[1], hidden, 1, output_bias=False, **layers)
        return models.CoxPH(net, optimiser), (time, status)
    if name == "cox_time":
        labels = models.CoxTime.label_transform()
        target = labels.fit_transform(time, status)
        net = MLPVanillaCoxTime(x.shape[1], hidden, **layers)
        return models.CoxTime(net, optimiser, labtrans=labels), target
    labels = DISCRETE[name].label_transform(cuts, scheme="quantiles")
    target = labels.fit_transform(time, status)
    net = tt.practical.MLPVanilla(x.shape[1], hidden, labels.out_features, **layers)
    return DISCRETE[name](net, optimiser, duration_index=labels.cuts), target


def fit_early_stopped(name, x, time, status):
    """Two layers of 32 with batch norm and dropout, stopped on a fifth of the rows."""
    model, target = build(name, x, time, status, [32, 32], batch_norm=True, dropout=0.1)
    order = np.lexsort((np.random.rand(len(x)), status))
    data = tt.tuplefy(x, target)
    train, held_out = data.iloc[np.delete(order, np.s_[::5])], data.iloc[order[::5]]
    if name == "cox_time":  # its loss samples controls, so one pass is too noisy to stop on
        held_out = held_out.repeat(10).cat()
    # Even batches: a short last one may hold no event, which makes the Cox loss NaN.
    rows = len(train[0])
    batch = math.ceil(rows / math.ceil(rows / (256 if rows > 1000 else 64)))
    with tempfile.TemporaryDirectory() as folder:
        stop = tt.callbacks.EarlyStopping(file_path=f"{folder}/best.pt")
        model.fit(*train, batch, 512, [stop], verbose=False, val_data=held_out)
    if name not in DISCRETE:
        model.compute_baseline_hazards()
    return model


def standardise(x, like):
    return ((x - like.mean(0)) / like.std(0)).astype("float32")
