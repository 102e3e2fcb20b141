"""Writes files as PyTorch's profiler does. Times are in milliseconds."""

import itertools
import json

from harness.traces import Trace

EPOCH_US = 1_700_000_000_000_000
ALLREDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
SEND_RECV = "ncclDevKernel_SendRecv"


class Profile:
    """One window of one rank. A call of the runtime takes a microsecond, unless its end is given."""

    def __init__(self, rank=0, size=1, offset=0, groups=None, **facts):
        self.pid, self.offset, self.events = 4000 + rank, offset, []
        self.correlations = itertools.count(1)
        self.facts = {"distributedInfo": {"rank": rank, "world_size": size}, **facts}
        if groups:
            self.facts["distributedInfo"]["pg_config"] = [
                {"pg_name": name, "backend_config": "cpu:gloo,cuda:nccl", "ranks": ranks}
                for name, ranks in groups.items()
            ]

    def add(self, category, name, pid, tid, begin, end, args):
        start, length = EPOCH_US + round(1000 * (self.offset + begin)), round(1000 * (end - begin))
        fields = {"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid}
        self.events.append({**fields, "ts": start, "dur": length, "args": args})

    def host(self, name, begin, end, category="cpu_op", thread=0, **args):
        self.add(category, name, self.pid, self.pid + thread, begin, end, args)

    def step(self, number, begin, end):
        self.host(f"ProfilerStep#{number}", begin, end, "user_annotation")

    def call(self, name, begin, end=None, thread=0):
        correlation = next(self.correlations)
        self.host(name, begin, end or begin + 0.001, "cuda_runtime", thread, correlation=correlation)
        return correlation

    def work(self, name, begin, end, correlation, stream=7, **args):
        category = "gpu_memcpy" if name.startswith("Memcpy") else "kernel"
        self.add(
            category, name, 0, stream, begin, end, {"stream": stream, "correlation": correlation, **args}
        )

    def kernel(self, name, launched, begin, end, stream=7, thread=0, **args):
        self.work(name, begin, end, self.call("cudaLaunchKernel", launched, thread=thread), stream, **args)

    def nccl(self, launched, begin, end, group="0", action="allreduce", floats=1000, **args):
        args |= {"Collective name": action, "In msg nelems": floats, "dtype": "Float"}
        args |= {"Process Group Name": group}
        self.kernel(ALLREDUCE if action == "allreduce" else SEND_RECV, launched, begin, end, 20, **args)

    def text(self):
        return json.dumps({"schemaVersion": 1, **self.facts, "traceEvents": self.events}, indent=1)


def written(folder, *profiles):
    folder.mkdir(exist_ok=True)
    for index, profile in enumerate(profiles):
        (folder / f"{index}.pt.trace.json").write_text(profile.text())
    return Trace(folder)
