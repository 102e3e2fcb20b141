"""The pieces of a generated program, in C and in Fortran. Work is counted in turns of an arithmetic loop."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Language:
    suffix: str
    compiler: list[str]
    head: str
    routine: str
    declaration: str
    main: str
    call: str
    loop: str
    condition: str
    modulo: str
    parallel: str
    critical: str
    statements: dict[str, str]


C = Language(
    suffix="c",
    compiler=["mpicc"],
    head="""#include <fcntl.h>
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
int rank, other, faulty, file;
double out[64], in[64], exposed[64];
char block[1 << 16];
MPI_Win window;
MPI_Group partner;
""",
    routine="void {name}(long n) {{\n{body}\n}}\n",
    declaration="void {name}(long n);\n",
    main="""int main(int count, char** words) {{
int size;
MPI_Init(&count, &words);
MPI_Comm_rank(MPI_COMM_WORLD, &rank);
MPI_Comm_size(MPI_COMM_WORLD, &size);
other = size - 1 - rank;
faulty = count > 1;
file = open(rank ? "data1" : "data0", O_WRONLY | O_CREAT | O_TRUNC, 0600);
if (size > 1) MPI_Win_create(exposed, sizeof exposed, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
MPI_Comm_group(MPI_COMM_WORLD, &partner);
MPI_Group_incl(partner, 1, &other, &partner);
MPI_Barrier(MPI_COMM_WORLD);
double start = MPI_Wtime();
{body}
if (rank == 0) printf("took %f\\n", MPI_Wtime() - start);
if (size > 1) MPI_Win_free(&window);
return MPI_Finalize();
}}
""",
    call="{name}({amount});",
    loop="for (int {name} = 1; {name} <= {last}; {name}++) {{\n{body}\n}}",
    condition="if ({test}) {{\n{body}\n}}",
    modulo="({value}) % {period}",
    parallel="#pragma omp parallel\n{{\n{body}\n}}",
    critical="#pragma omp critical\n{{\n{body}\n}}",
    statements={
        "work": "double x = 1;\nfor (long i = 0; i < n; i++) x = x * 0.999 + {salt};\nif (x < 0) abort();",
        "io": "for (double end = omp_get_wtime() + n * 1e-6; omp_get_wtime() < end;)\n"
        "if (pwrite(file, block, sizeof block, 0) < 0) abort();",
        "sleep": "usleep(n);",
        "kernel": "for (double end = omp_get_wtime() + n * 1e-6; omp_get_wtime() < end;) {\n"
        "char* pages = mmap(0, 1 << 19, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
        "for (int i = 0; i < 1 << 19; i += 4096) pages[i] = 1;\nmunmap(pages, 1 << 19);\n}",
        "memory": "for (double end = omp_get_wtime() + n * 1e-6; omp_get_wtime() < end;) {\n"
        "volatile char* pages = malloc(1 << 18);\nfor (int i = 0; i < 1 << 18; i += 4096) pages[i] = 1;\n}",
        "sendrecv": "MPI_Sendrecv(out, 64, MPI_DOUBLE, other, 0, in, 64, MPI_DOUBLE, other, 0,"
        " MPI_COMM_WORLD, MPI_STATUS_IGNORE);",
        "waitall": "{\nMPI_Request both[2];\n"
        "MPI_Irecv(in, 64, MPI_DOUBLE, other, 1, MPI_COMM_WORLD, both);\n"
        "MPI_Isend(out, 64, MPI_DOUBLE, other, 1, MPI_COMM_WORLD, both + 1);\n"
        "MPI_Waitall(2, both, MPI_STATUSES_IGNORE);\n}",
        "allreduce": "MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);",
        "barrier": "MPI_Barrier(MPI_COMM_WORLD);",
        "gather": "MPI_Gather(out, 8, MPI_DOUBLE, in, 8, MPI_DOUBLE, 0, MPI_COMM_WORLD);",
        "fence": "MPI_Win_fence(0, window);\nMPI_Put(out, 8, MPI_DOUBLE, other, 0, 8, MPI_DOUBLE, window);\n"
        "MPI_Win_fence(MPI_MODE_NOSUCCEED, window);",
        "pscw": "MPI_Win_post(partner, 0, window);\nMPI_Win_start(partner, 0, window);\n"
        "MPI_Put(out, 8, MPI_DOUBLE, other, 0, 8, MPI_DOUBLE, window);\n"
        "MPI_Win_complete(window);\nMPI_Win_wait(window);",
    },
)

LOCALS = """use state
integer :: e, both(2)
integer(8) :: i
real(8) :: x
real(8), pointer, volatile :: pages(:)
"""
TIMED = "x = omp_get_wtime() + n * 1d-6\ndo while (omp_get_wtime() < x)\n{}\nend do"

FORTRAN = Language(
    suffix="F90",
    compiler=["mpif90", "-ffree-line-length-none"],
    head="""module state
use mpi
use omp_lib
integer :: rank, other, faulty, window, partner
real(8) :: out(64), in(64), exposed(64), block(65536)
interface
subroutine usleep(n) bind(c)
integer, value :: n
end subroutine
end interface
end module
""",
    routine="subroutine {name}(n)\n" + LOCALS + "integer(8) :: n\n{body}\nend subroutine\n",
    declaration="",
    main="program generated\n"
    + LOCALS
    + """integer :: size, world, step, trip
call MPI_Init(e)
call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
call MPI_Comm_size(MPI_COMM_WORLD, size, e)
other = size - 1 - rank
faulty = command_argument_count()
open(10, file="data" // achar(48 + rank), access="stream", status="replace")
if (size > 1) call MPI_Win_create(exposed, 512_8, 8, MPI_INFO_NULL, MPI_COMM_WORLD, window, e)
call MPI_Comm_group(MPI_COMM_WORLD, world, e)
call MPI_Group_incl(world, 1, [other], partner, e)
call MPI_Barrier(MPI_COMM_WORLD, e)
x = MPI_Wtime()
{body}
if (rank == 0) print *, "took", MPI_Wtime() - x
if (size > 1) call MPI_Win_free(window, e)
call MPI_Finalize(e)
end program
""",
    call="call {name}(int({amount}, 8))",
    loop="do {name} = 1, {last}\n{body}\nend do",
    condition="if ({test}) then\n{body}\nend if",
    modulo="mod({value}, {period})",
    parallel="!$omp parallel\n{body}\n!$omp end parallel",
    critical="!$omp critical\n{body}\n!$omp end critical",
    statements={
        "work": "x = 1\ndo i = 1, n\nx = x * 0.999d0 + {salt}\nend do\nif (x < 0) stop",
        "io": TIMED.format("write(10, pos=1) block\nflush(10)"),
        "sleep": "call usleep(int(n))",
        # Blocks of over 32 MB always come from the kernel.
        "kernel": TIMED.format("allocate(pages(5000000))\npages(1:131072:512) = 1\ndeallocate(pages)"),
        "memory": TIMED.format("allocate(pages(32768))\npages(::512) = 1"),
        "sendrecv": "call MPI_Sendrecv(out, 64, MPI_REAL8, other, 0, in, 64, MPI_REAL8, other, 0,"
        " MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)",
        "waitall": "call MPI_Irecv(in, 64, MPI_REAL8, other, 1, MPI_COMM_WORLD, both(1), e)\n"
        "call MPI_Isend(out, 64, MPI_REAL8, other, 1, MPI_COMM_WORLD, both(2), e)\n"
        "call MPI_Waitall(2, both, MPI_STATUSES_IGNORE, e)",
        "allreduce": "call MPI_Allreduce(out, in, 1, MPI_REAL8, MPI_SUM, MPI_COMM_WORLD, e)",
        "barrier": "call MPI_Barrier(MPI_COMM_WORLD, e)",
        "gather": "call MPI_Gather(out, 8, MPI_REAL8, in, 8, MPI_REAL8, 0, MPI_COMM_WORLD, e)",
        "fence": "call MPI_Win_fence(0, window, e)\n"
        "call MPI_Put(out, 8, MPI_REAL8, other, 0_8, 8, MPI_REAL8, window, e)\n"
        "call MPI_Win_fence(MPI_MODE_NOSUCCEED, window, e)",
        "pscw": "call MPI_Win_post(partner, 0, window, e)\ncall MPI_Win_start(partner, 0, window, e)\n"
        "call MPI_Put(out, 8, MPI_REAL8, other, 0_8, 8, MPI_REAL8, window, e)\n"
        "call MPI_Win_complete(window, e)\ncall MPI_Win_wait(window, e)",
    },
)
