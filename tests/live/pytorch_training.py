"""A small data-parallel training run for test_why_pytorch.py. Its argument names the fault to inject.

A fault spoils the data, the model or the timing, so that the words in the log are PyTorch's own.
"""

import logging
import sys
import time
import traceback
from collections.abc import Iterator
from datetime import timedelta

import torch
from torch import Tensor, distributed, nn
from torch.utils.data import DataLoader, TensorDataset
from tqdm import trange

FEATURES = 16
CLASSES = 10
BATCH = 8
STEPS = 20
FAULTY_RANK = 1
FAULTY_STEP = 5
BAR_STEPS = 800
MEBIBYTE = 2**20


def batches(fault: str | None) -> Iterator[tuple[Tensor, Tensor]]:
    samples = BATCH * (FAULTY_STEP if fault == "short-shard" else STEPS)
    inputs, labels = torch.randn(samples, FEATURES), torch.randint(CLASSES, (samples,))
    if fault == "bad-label":
        labels[BATCH * FAULTY_STEP] = CLASSES + 2
    if fault == "shared-memory":  # A worker hands each batch over in /dev/shm, which a pod has 64 MiB of.
        inputs = inputs[:, :1].expand(samples, 4 * MEBIBYTE)
    workers = {"num_workers": 1, "multiprocessing_context": "fork"} if fault == "shared-memory" else {}
    return iter(DataLoader(TensorDataset(inputs, labels), BATCH, **workers))


def train(model: nn.Module, optimizer: torch.optim.Optimizer, fault: str | None) -> None:
    leaked = []
    for step, (inputs, labels) in enumerate(batches(fault)):
        loss = nn.functional.cross_entropy(model(inputs), labels)
        match fault if step >= FAULTY_STEP else None:
            case "stall":
                time.sleep(3600)
            case "deadlock":  # The others wait for its gradients.
                distributed.recv(loss.detach(), src=0)
            case "leak":
                leaked.append(torch.ones(128 * MEBIBYTE, dtype=torch.uint8))
            case "nan-gradient":
                loss = loss + (loss * 0).sqrt() * 0
            case "gives-up":
                sys.exit("shard 0007 has 311 records, and the manifest lists 512")
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(f"step {step} loss {loss.item():.4f}")
        time.sleep(0.1)


def resume(model: nn.Module, fault: str) -> None:
    if fault == "other-checkpoint":
        model.load_state_dict(nn.Linear(2 * FEATURES, CLASSES).state_dict())
    if fault == "recovered":
        try:
            model.load_state_dict(torch.load("/tmp/last.pt"))
        except FileNotFoundError:
            logging.exception("no checkpoint, so training starts afresh")


def save(model: nn.Module, fault: str) -> None:
    try:
        torch.save(model.state_dict(), "/checkpoints/last.pt" if fault == "swallowed" else "/tmp/last.pt")
        print("saved the model")
    except RuntimeError:
        traceback.print_exc()


def draw_a_bar_and_stop() -> None:
    for step in trange(100_000):
        time.sleep(3600 if step == BAR_STEPS else 0.11)


def main(fault: str) -> None:
    torch.manual_seed(0)
    torch.autograd.set_detect_anomaly(fault == "nan-gradient")
    model = nn.Linear(FEATURES, CLASSES)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    # Ranks start far apart on a busy machine, so the short timeout applies only once they have met.
    distributed.init_process_group("gloo")
    group = distributed.new_group(timeout=timedelta(seconds=3600 if fault == "deadlock" else 20))
    rank = distributed.get_rank()
    resume(model, fault)
    parallel = nn.parallel.DistributedDataParallel(model, process_group=group)
    train(parallel, optimizer, fault if rank == FAULTY_RANK else None)
    if rank == 0:
        save(model, fault)
    distributed.destroy_process_group()


if __name__ == "__main__":
    if sys.argv[1] == "bar":
        draw_a_bar_and_stop()
    main(sys.argv[1])
