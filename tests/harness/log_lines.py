"""Last words of training programs, for the logs of a scene."""

from harness.scenes import printed

WATCHDOG = "[rank0]: Watchdog caught collective operation timeout: WorkNCCL(SeqNum=7) ran for 600001 milliseconds"
PEER_CLOSED = "RuntimeError: [../gloo/transport/tcp/pair.cc:534] Connection closed by peer [10.0.0.4]:2222"
CUDA_OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"
ECC = "RuntimeError: CUDA error: uncorrectable ECC error encountered"


def raised(error: str, at: float = 101) -> bytes:
    """A Python traceback that ends in `error`."""
    return printed(
        "Traceback (most recent call last):", '  File "train.py", line 9, in <module>', "    step()", error, at=at
    )
