"""Times the Python peers. Each line of input is the JSON list [work, arguments]; its answer is
a CSV line of label, seconds and megabytes for each call, then "done" or "failed"."""

import json
import multiprocessing
import os
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
import torch
import torch._dynamo  # noqa: F401  (the first optimiser would import it inside a timed call)
from threadpoolctl import threadpool_limits

from models import build, fit_early_stopped, standardise


def megabytes(field):
    status = Path("/proc/self/status")
    if not status.exists():
        return float("nan")
    return int(status.read_text().split(field + ":")[1].split()[0]) / 1024


def seconds(call):
    np.random.seed(1)
    torch.manual_seed(1)
    start = perf_counter()
    call()
    return perf_counter() - start


def report(label, call):
    """The best time over thread counts and repeats, and the memory that the first call adds."""
    before = megabytes("VmRSS")
    best = seconds(call)
    peak = megabytes("VmHWM") - before
    for threads in sorted({1, 2, os.cpu_count() // 2 or 1, os.cpu_count()}):
        torch.set_num_threads(threads)
        with threadpool_limits(threads):
            times = [seconds(call)]
            while sum(times) < 1:
                times.append(seconds(call))
        best = min(best, *times)
    print(f"{label},{best},{peak}", flush=True)


def simulate(rows, columns):
    x = np.random.uniform(-2, 2, (rows, columns)).astype("float32")
    event = np.random.exponential(np.exp(0.3 * x[:, 1] ** 2 - 0.5 * x[:, 0]))
    censoring = np.random.exponential(4, rows)
    return x, np.minimum(event, censoring).astype("float32"), (event <= censoring).astype("float32")


def lean_loop(x, time, status, hidden, batch_size, epochs):
    # Sorted once by falling time, so that a risk set is a cumulative sum.
    order = np.argsort(-time)
    x, status = torch.from_numpy(x[order]), torch.from_numpy(status[order])
    layers = []
    for inputs, units in zip([x.shape[1], *hidden], hidden):
        layers += [torch.nn.Linear(inputs, units), torch.nn.ReLU(inplace=True)]
    net = torch.nn.Sequential(*layers, torch.nn.Linear(hidden[-1], 1, bias=False))
    optimiser = torch.optim.Adam(net.parameters(), fused=True)
    for _ in range(epochs):
        batches = [slice(None)]
        if batch_size < len(x):
            batches = [rows.sort().values for rows in torch.randperm(len(x)).split(batch_size)]
        for rows in batches:
            score, events = net(x[rows]).squeeze(1), status[rows]
            score = score - score.detach().max()
            loss = (score.exp().cumsum(0).log() - score) @ events / events.sum().clamp(min=1)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()


def pycox_fit(head, x, time, status, hidden, batch_size, epochs):
    model, target = build(head, x, time, status, hidden)
    model.fit(x, target, batch_size, epochs, verbose=False)
    return model


def training(rows, columns, head, peers, **network):
    data = simulate(rows, columns)
    calls = {
        "PyTorch": lambda: lean_loop(*data, **network),
        "pycox": lambda: pycox_fit(head, *data, **network),
    }
    return {peer: calls[peer] for peer in peers}


def curves(rows, columns, head, **network):
    """pycox chooses a curve's times itself, so each model is set up to give about 100."""
    x, time, status = simulate(10_000, columns)
    time = np.ceil(pd.Series(time).rank(pct=True).to_numpy("float32") * 100)
    model = pycox_fit(head, x, time, status, **network)
    if head == "cox":
        model.compute_baseline_hazards()
    elif head == "piecewise":
        model.sub = 5
    else:
        model = model.interpolate(5)
    new = simulate(rows, columns)[0]
    return {"pycox": lambda: model.predict_surv(new)}


def early_stopped(file):
    data = pd.read_csv(file)
    x = data.filter(regex="^x").to_numpy()
    y = data[["time", "status"]].to_numpy("float32").T
    return {"pycox": lambda: fit_early_stopped("cox", standardise(x, x), *y)}


def sgemm(size):
    a, b, product = np.random.rand(3, size, size).astype("float32")
    tensors = [torch.from_numpy(m) for m in (a, b, product)]
    return {
        "torch": lambda: torch.mm(*tensors[:2], out=tensors[2]),
        "numpy": lambda: np.matmul(a, b, out=product),
    }


def succeeds_in_fork(function, *arguments):
    process = multiprocessing.get_context("fork").Process(target=function, args=arguments)
    process.start()
    process.join()
    return process.exitcode == 0


def answer(work, arguments):
    np.random.seed(1)
    calls = {f.__name__: f for f in (training, curves, early_stopped, sgemm)}[work](**arguments)
    # A process for each call, so that each has its own peak of memory.
    sys.exit(not all(succeeds_in_fork(report, *call) for call in calls.items()))


if __name__ == "__main__":
    torch.set_num_threads(1)  # no thread pool may exist before the forks
    for line in sys.stdin:
        print("done" if succeeds_in_fork(answer, *json.loads(line)) else "failed", flush=True)
