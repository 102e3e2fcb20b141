"""Ordinary programs, timed at six sizes that double. The scaling laws were designed on only some of them."""

import os
import random
import resource
import subprocess
from dataclasses import dataclass
from pathlib import Path

from workbench import BenchError

SIZES = 6
REPEATS = 3


@dataclass(frozen=True)
class Program:
    name: str
    largest: int
    command: str  # For the shell. It may read the file $F, and the size $N.
    input: str = ""  # Which of `lines` the file holds; as many as the size.


DESIGN = (
    Program("sort", 640_000, "sort -n --parallel=1 $F", "numbers"),
    Program("gzip", 128_000, "gzip -c $F", "words"),
    Program("sha256sum", 1_280_000, "sha256sum $F", "words"),
    Program("mawk", 640_000, "mawk '{ seen[$1]++ } END { print length(seen) }' $F", "numbers"),
    Program(
        "sqlite3",
        256_000,
        'sqlite3 :memory: "create table t(a primary key); insert into t select random() '
        'from generate_series(1, $N)"',
    ),
    Program("bc", 1024, 'echo "scale=$N; 4*a(1)" | bc -l'),
    Program("python, dictionary", 1_280_000, '/usr/bin/python3 -c "d = {str(i): i for i in range($N)}"'),
    Program("tsort", 160_000, "tsort $F", "edges"),
    Program("lz4", 128_000, "lz4 -9 -c $F", "words"),
    Program("m4", 256_000, "m4 $F", "words"),
    Program("gcc", 256, "gcc -O1 -S -o - -x c $F", "functions"),
    Program("sed", 64_000, "sed -E 's/([a-e]+) /<\\1>/g' $F", "words"),
)

HELD_OUT = (
    Program("xz", 32_000, "xz -T1 -c $F", "words"),
    Program("bzip2", 128_000, "bzip2 -c $F", "words"),
    Program("zstd", 128_000, "zstd -12 -c $F", "words"),
    Program("jq", 256_000, "jq -s 'sort | length' $F", "numbers"),
    Program("perl, hash", 640_000, "perl -e '$h{$_} = 1 for 1 .. $ENV{N}'"),
    Program("perl, sort", 320_000, "perl -e 'print sort <>' $F", "words"),
    Program("diff", 12_800, "sort $F | diff - $F; true", "numbers"),
    Program("shuf", 2_560_000, "shuf -i 1-$N"),
    Program("factor", 256_000, "factor < $F", "numbers"),
    Program("grep", 640_000, "grep -cE '([a-f]+) .* [w-z]{3}' $F", "words"),
    Program("git", 1_280_000, "git hash-object $F", "words"),
    Program("openssl", 1_280_000, "openssl dgst -sha3-512 $F", "words"),
    Program("base64", 1_280_000, "base64 $F", "words"),
    Program("python, integers", 1_280_000, '/usr/bin/python3 -c "7 ** $N"'),
    Program("numpy", 768, '/usr/bin/python3 -c "import numpy as n; a = n.ones(($N, $N)); a @ a"'),
    Program(
        "LAMMPS",
        128,
        "printf '%s\\n' 'lattice fcc 0.8442' \"region r block 0 4 0 4 0 $N\" 'create_box 1 r' "
        "'create_atoms 1 box' 'mass 1 1' 'velocity all create 3 1' 'pair_style lj/cut 2.5' "
        "'pair_coeff 1 1 1 1' 'fix 1 all nve' 'run 40' | lmp -log none",
    ),
)


def lines(kind: str, count: int) -> list[str]:
    dice = random.Random(1)
    if kind == "numbers":
        return [f"{dice.getrandbits(30)}\n" for _ in range(count)]
    if kind == "edges":
        return [f"{dice.randrange(node + 1)} {node + 1}\n" for node in range(count)]
    if kind == "functions":
        body = "int s = 0; for (int i = 0; i < n; i++) s += a[i] *"
        return [f"int f{n}(int* a, int n) {{ {body} {n}; return s; }}\n" for n in range(count)]
    words = ["".join(dice.choices("abcdefghijklmnopqrstuvwxyz", k=dice.randint(3, 8))) for _ in range(5000)]
    halves = [" ".join(dice.choices(words, k=3)) for _ in range(50_000)]
    return [f"{a} {b}\n" for a, b in zip(dice.choices(halves, k=count), dice.choices(halves, k=count))]


def cpu_seconds(program: Program, size: int, file: Path) -> float:
    environment = {**os.environ, "N": str(size), "F": str(file), "LC_ALL": "C", "OMP_NUM_THREADS": "1"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = subprocess.run(program.command, shell=True, env=environment, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if result.returncode != 0:
        raise BenchError(f"{program.command} exited with {result.returncode}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure_series(program: Program, scratch: Path) -> list[tuple[int, float]]:
    """Sizes and CPU times. Each round goes through all sizes, so that a slow spell is not one size's."""
    files = {program.largest >> step: scratch / f"input{step}" for step in range(SIZES)}
    text = lines(program.input, program.largest) if program.input else []
    for size, file in files.items():
        file.write_text("".join(text[:size]))
    return [(size, cpu_seconds(program, size, files[size])) for _ in range(REPEATS) for size in sorted(files)]
