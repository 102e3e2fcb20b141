"""Writes and builds the program of a plan. With an argument it has its fault, and without one it is fixed."""

from pathlib import Path

from diagnosis.case import Case
from diagnosis.languages import FORTRAN, C, Language
from diagnosis.plans import RANKS, Plan, Stage, draw
from workbench import Workbench

# Without tail calls, since every frame that was written is to be found.
FLAGS = ["-g", "-O2", "-fopenmp", "-fno-inline", "-fno-ipa-icf", "-fno-optimize-sibling-calls"]
# By fault: the kinds of finding that name it, and its fix.
RIGHT = {
    "extra": (("cause",), "trimmed"),
    "shifted": (("cause",), "balanced"),
    "rank_io": (("cause",), "trimmed"),
    "rank_sleep": (("cause",), "trimmed"),
    "io": (("io",), "removed"),
    "kernel": (("kernel",), "removed"),
    "memory": (("memory",), "removed"),
    "asleep": (("asleep",), "removed"),
    "slow_thread": (("thread_imbalance",), "trimmed"),
    "serial": (("serial_code",), "parallel"),
    "lock": (("lock_contention",), "free_lock"),
}
ON_ONE_RANK = ("extra", "shifted", "rank_io", "rank_sleep")
TIMED = {
    "rank_io": "io",
    "io": "io",
    "rank_sleep": "sleep",
    "asleep": "sleep",
    "kernel": "kernel",
    "memory": "memory",
}


class Writer:
    def __init__(self, plan: Plan, turns_per_ms: float) -> None:
        self.plan = plan
        self.language: Language = FORTRAN if plan.fortran else C
        self.turns_per_ms = turns_per_ms
        self.kernels: dict[str, str] = {}
        self.routines: dict[str, str] = {}

    def call(self, name: str, amount: int | str = 0) -> str:
        return self.language.call.format(name=name, amount=amount)

    def when(self, test: str, body: str) -> str:
        return self.language.condition.format(test=test, body=body)

    def work(self, name: str, ms: float, shifted_ms: float = 0) -> str:
        self.kernels.setdefault(name, self.language.statements["work"].format(salt=len(self.kernels) + 1))
        shift = (
            f" + faulty * (1 - 2 * abs(rank - {self.plan.rank})) * {round(shifted_ms * self.turns_per_ms)}"
        )
        return self.call(name, f"{round(ms * self.turns_per_ms)}{shift if shifted_ms else ''}")

    def exchange(self, kind: str) -> str:
        statement = self.language.statements["allreduce" if self.plan.threads else kind]
        if not self.plan.shared_exchange:
            return statement
        self.routines["exchange"] = statement
        return self.call("exchange")

    def fault(self) -> str:
        plan, language = self.plan, self.language
        if plan.fault == "shifted":
            return ""
        if plan.fault in TIMED:
            self.routines["planted"] = language.statements[TIMED[plan.fault]]
            planted = self.call("planted", round(1000 * plan.fault_ms))
        else:
            planted = self.work("planted", plan.fault_ms)
        if plan.fault in ON_ONE_RANK:
            planted = self.when(f"rank == {plan.rank}", planted)
        if plan.fault == "serial":
            shared = language.parallel.format(body=planted)
            return (
                f"{self.when('faulty == 1', planted + chr(10) + planted)}\n{self.when('faulty == 0', shared)}"
            )
        if plan.fault == "lock":
            self.routines["guarded"] = language.critical.format(body=planted)
            locked = self.when("faulty == 1", self.call("guarded"))
            return language.parallel.format(body=f"{locked}\n{self.when('faulty == 0', planted)}")
        if plan.fault == "slow_thread":
            late = self.when("faulty == 1", self.when(f"omp_get_thread_num() == {plan.rank}", planted))
            return language.parallel.format(body=late)
        return self.when("faulty == 1", planted)

    def stage(self, number: int, stage: Stage) -> str:
        plan, trips = self.plan, max(stage.trips, 1)
        shifted = plan.fault_ms / trips if plan.fault == "shifted" and number == plan.stage else 0
        if plan.roles:
            own = [self.when(f"rank == {r}", self.work(f"role{r}", stage.ms, shifted)) for r in range(RANKS)]
            work = "\n".join(own)
        else:
            work = self.work(f"kernel{number}", stage.ms / trips, shifted)
        if plan.threads:
            work = self.language.parallel.format(body=work)
        body = f"{work}\n{self.exchange(stage.exchange)}"
        if stage.trips:
            varying = self.language.modulo.format(value="step * step", period=7)
            last = f"{trips} - 2 + {varying}" if plan.varying_solver else trips
            norm = self.language.statements["allreduce"]
            body = f"{norm}\n{self.language.loop.format(name='trip', last=last, body=body)}\n{norm}"
        return f"{self.fault() if number == plan.stage else ''}\n{body}"

    def sources(self) -> tuple[str, str]:
        """The kernels, and the rest."""
        language = self.language
        step = "\n".join(self.stage(number, stage) for number, stage in enumerate(self.plan.stages))
        if self.plan.output_every:
            turn = language.modulo.format(value="step", period=self.plan.output_every)
            step += "\n" + self.when(f"{turn} == 0", language.statements["gather"])
        main = language.main.format(body=language.loop.format(name="step", last=self.plan.steps, body=step))

        def define(routines: dict[str, str]) -> str:
            return "".join(language.routine.format(name=name, body=body) for name, body in routines.items())

        declared = "".join(language.declaration.format(name=name) for name in self.kernels)
        kernels = define(self.kernels).replace("use state\n", "")
        return (
            kernels if self.plan.fortran else "#include <stdlib.h>\n" + kernels,
            language.head + declared + define(self.routines) + main,
        )


def turns_per_ms(bench: Workbench) -> float:
    turns = 50_000_000
    source = bench.scratch / "speed.c"
    source.write_text(
        "#include <omp.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
        + C.routine.format(name="work", body=C.statements["work"].format(salt=1))
        + f'int main() {{ double t = omp_get_wtime(); work({turns}); printf("%f", omp_get_wtime() - t); }}'
    )
    bench.execute("mpicc", *FLAGS, source, "-o", "speed")
    return turns / 1000 / min(float(bench.execute("./speed").stdout) for _ in range(3))


def build(bench: Workbench, seed: int, speed: float, folder: Path) -> Case:
    plan = draw(seed)
    writer = Writer(plan, speed)
    compiler, suffix = [*writer.language.compiler, *FLAGS], writer.language.suffix
    for name, text in zip(("kernels", "program"), writer.sources()):
        (folder / f"{name}.{suffix}").write_text(text)
    kernels = [f"kernels.{suffix}"]
    if plan.library:
        bench.execute(*compiler, "-shared", "-fPIC", *kernels, "-o", "libkernels.so", directory=folder)
        kernels = ["-L.", "-lkernels", "-Wl,-rpath,$ORIGIN"]
    bench.execute(*compiler, f"program.{suffix}", *kernels, "-o", "program", directory=folder)

    ranks = 1 if plan.threads else RANKS
    command = [
        str(bench.build / "mpirun"),
        "-n",
        str(ranks),
        *(["--bind-to", "none"] if plan.threads else []),
    ]
    command += [
        "env",
        f"OMP_NUM_THREADS={RANKS}",
        *(["OMP_PROC_BIND=true"] if plan.threads else []),
        "./program",
    ]
    function = "guarded" if plan.fault == "lock" else "planted"
    if plan.fault == "shifted":
        function = f"role{plan.rank}" if plan.roles else f"kernel{plan.stage}"
    kinds, fix = RIGHT[plan.fault]
    return Case(
        name=f"seed {seed}",
        faulty=[*command, "faulty"],
        fixed=command,
        kinds=kinds,
        ranks=[plan.rank] if plan.fault in ON_ONE_RANK else list(range(ranks)),
        function=function,
        fixes=(fix,),
        trips=plan.steps,
        traits=plan.traits,
    )
