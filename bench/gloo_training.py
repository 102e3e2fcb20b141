"""Profiles ten steps of two gloo ranks into FOLDER, and prints their seconds. Usage: FOLDER slow|mended"""

import importlib
import os
import sys
import time


def train(rank: int, folder: str, is_slow: bool) -> float:
    torch = importlib.import_module("torch")  # no part of the project's packages
    torch.set_num_threads(1)
    torch.distributed.init_process_group("gloo", f"file://{folder}/meeting", rank=rank, world_size=2)
    layers = [layer for _ in range(4) for layer in (torch.nn.Linear(512, 512), torch.nn.ReLU())]
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Sequential(*layers))
    optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
    batch, keys = torch.randn(512, 512), torch.randn(400_000 if is_slow and rank == 1 else 1000)
    seconds = []
    with torch.profiler.profile(
        schedule=torch.profiler.schedule(wait=1, warmup=2, active=10),
        on_trace_ready=lambda done: done.export_chrome_trace(f"{folder}/rank{rank}.json"),
    ) as profile:
        for _ in range(13):
            start = time.perf_counter()
            torch.sort(keys)
            optimiser.zero_grad()
            model(batch).square().mean().backward()
            optimiser.step()
            seconds.append(time.perf_counter() - start)
            profile.step()
    torch.distributed.barrier()
    return sum(seconds[3:])


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    child = os.fork()
    taken = train(0 if child else 1, os.path.abspath(sys.argv[1]), sys.argv[2] == "slow")
    if child:
        os.waitpid(child, 0)
        print(taken)
