"""Debian's LAMMPS, GROMACS and Quantum ESPRESSO, with a fault in their input or in one library function."""

import random
from pathlib import Path

from diagnosis.case import Case
from workbench import Workbench

# On one rank it takes longer than the function that it replaces, by a share of the time since MPI began.
SLOWED = """#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>
static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + 1e-9 * t.tv_nsec;
}
#define WORDS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, \\
  long k, long l, long m, long n, long o
void slowed(WORDS) __asm__(SYMBOL);
void slowed(WORDS) {
  static void (*real)(WORDS);
  static double start, added;
  static int is_slow;
  if (!real) {
    real = dlsym(RTLD_NEXT, SYMBOL);
    start = now();
    is_slow = atoi(getenv("OMPI_COMM_WORLD_RANK")) == RANK;
  }
  real(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o);
  if (!is_slow) return;
  const double begin = now(), end = begin + ((begin - start) * SIZE - added) / (1 - SIZE);
  while (now() < end)
    for (volatile int turn = 0; turn < 2000; turn++) {}
  added += now() - begin;
}
"""

MELT = """units lj
atom_style atomic
processors 1 1 2
lattice fcc 0.8442
region box block 0 12 0 12 0 {height}
region filled block 0 12 0 12 0.1 23.9
boundary p p f
create_box 1 box
create_atoms 1 region filled
mass 1 1.0
velocity all create 0.7 {seed}
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neigh_modify every 20 delay 0 check no
fix 1 all nve
fix 2 all wall/reflect zlo EDGE zhi EDGE
thermo 100
{more}
run 400
"""
WATER = """nsteps = 600
dt = 0.001
coulombtype = PME
rcoulomb = 0.9
rvdw = 0.9
"""
SILICON = """&control
 pseudo_dir='/usr/share/espresso/pseudo', outdir='.', disk_io='none'
/
&system
 ibrav=2, celldm(1)=10.26, nat=2, ntyp=1, ecutwfc=60, nbnd=16
/
&electrons
/
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
ATOMIC_POSITIONS alat
Si 0 0 0
Si .25 .25 .25
K_POINTS automatic
4 4 4 1 1 1
"""
LAMMPS = ["lmp", "-log", "none", "-in"]
LOOP_TIME = r"Loop time of (\S+)"


def prepare(
    bench: Workbench, program: str, seed: int, folder: Path
) -> tuple[list[str], str, str, str, int | None]:
    """Its command, the function to slow as linked and as written, its timer, and its steps."""
    if program == "lammps":
        (folder / "fixed.in").write_text(MELT.format(height=24, seed=seed + 1, more=""))
        symbol = "_ZN9LAMMPS_NS6FixNVE17initial_integrateEi"
        return [*LAMMPS, "fixed.in"], symbol, "initial_integrate", LOOP_TIME, 400
    if program == "espresso":
        (folder / "si.in").write_text(SILICON)
        return ["pw.x", "-in", "si.in"], "zgemm_", "zgemm", r"PWSCF +:.* (\S+)s WALL", None
    includes = "".join(f'#include "oplsaa.ff/{name}.itp"\n' for name in ("forcefield", "spce"))
    (folder / "topol.top").write_text(includes + "[ system ]\nwater\n[ molecules ]\n")
    (folder / "grompp.mdp").write_text(WATER)
    bench.execute("gmx", "solvate", "-cs", "spc216", "-box", "4", "-o", "conf.gro", "-p", directory=folder)
    bench.execute("gmx", "grompp", "-maxwarn", "3", directory=folder)
    command = [
        "gmx_mpi",
        "mdrun",
        "-ntomp",
        "1",
        "-npme",
        "0",
        "-notunepme",
        "-dlb",
        "no",
        "-noconfout",
        "-nobackup",
    ]
    return command, "fftwf_execute_dft_r2c", "fftwf_execute_dft_r2c", r"Time: +\S+ +(\S+)", 600


def build(bench: Workbench, seed: int, folder: Path) -> Case:
    chance = random.Random(seed)
    program = ("lammps", "gromacs", "espresso", "lopsided")[seed % 4]
    size, rank = chance.uniform(0.1, 0.6), chance.randrange(2)
    launch = [str(bench.build / "mpirun"), "-n", "2", "env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"]
    if program == "lopsided":
        # The atoms fill only the lower part of the box, which is cut in half.
        height = round(48 / (2 - min(size, 0.45) / (1 - min(size, 0.45)) * 1.2 + 1e-9))
        for name, more in (("faulty.in", ""), ("fixed.in", "balance 1.0 shift z 20 1.0")):
            (folder / name).write_text(MELT.format(height=max(height, 27), seed=seed + 1, more=more))
        faulty, fixed = [*launch, *LAMMPS, "faulty.in"], [*launch, *LAMMPS, "fixed.in"]
        return Case(
            f"lammps {seed}",
            faulty,
            fixed,
            ("cause",),
            [0],
            "PairLJCut",
            ("balanced", "all_balanced"),
            400,
            LOOP_TIME,
            False,
        )
    command, symbol, function, timer, steps = prepare(bench, program, seed, folder)
    (folder / "slowed.c").write_text(SLOWED)
    settings = [f'-DSYMBOL="{symbol}"', f"-DRANK={rank}", f"-DSIZE={size}"]
    bench.execute(
        "cc", "-O2", "-shared", "-fPIC", *settings, "slowed.c", "-o", "libslowed.so", directory=folder
    )
    preload = ["sh", "-c", 'LD_PRELOAD="$LD_PRELOAD:$PWD/libslowed.so" exec "$@"', "sh"]
    return Case(
        name=f"{program} {seed}",
        faulty=[*launch, *preload, *command],
        fixed=[*launch, *command],
        kinds=("cause",),
        ranks=[rank],
        function=function,
        fixes=("trimmed",),
        trips=steps,
        timer=timer,
        is_clean_when_fixed=False,
        traits=[f"{size:.0%}"],
    )
