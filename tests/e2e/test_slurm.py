"""Recording under Slurm, where a job that does not run has lost its place in the queue."""

import re
import shlex
import time

import pytest
from harness.jobs import wait_until
from harness.paths import RANKSCOPE
from harness.slurm import follow_the_manual, one_node
from harness.traces import Trace, only, record_command

SRUN = ["srun", "--mpi=pmi2", "-n", 2]


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    with one_node(tmp_path_factory.mktemp("slurm")) as cluster:
        yield cluster


@pytest.fixture
def submit(slurm, mpich, tmp_path):
    """Runs a command on the cluster, and waits for all jobs."""

    def run(*words, **options):
        result = mpich.run(slurm.command(words, tmp_path), **options)
        slurm.wait_for_jobs()
        return result

    return run


@pytest.fixture
def program(mpich):
    return mpich.compile("ring.c")


def job_script(directory, *lines):
    texts = [line if isinstance(line, str) else shlex.join(map(str, line)) for line in lines]
    (directory / "job.sh").write_text("\n".join(["#!/bin/sh", "#SBATCH -n 2 -o out.%j", *texts, ""]))
    return "job.sh"


def assert_one_job_each(directory, *names):
    assert sorted(path.name for path in directory.glob("*.trace")) == sorted(names)
    for name in names:
        Trace(directory / name).assert_whole(ranks=2)
        assert len(list((directory / name).glob("*.log"))) == 2


def test_each_step_has_a_trace_of_its_own(submit, program, tmp_path):
    step = [*SRUN, *record_command("run.trace", [program])]
    submit("sbatch", job_script(tmp_path, step, step))
    assert_one_job_each(tmp_path, "run.trace", "run-2.trace")
    assert only(list(tmp_path.glob("out.*"))).read_text().count("so this run goes to run-2.trace") == 1


def test_tasks_of_an_array_leave_each_other_alone_even_with_force(submit, program, tmp_path):
    # No task goes on before all have their folders.
    meet = 'touch "at$SLURM_ARRAY_TASK_ID"; until [ "$(echo at?)" = "at1 at2 at3" ]; do sleep 0.1; done'
    step = [*SRUN, *record_command("run.trace", ["sh", "-c", f"{meet}; exec {program}"], ["--force"])]
    submit("sbatch", "--array=1-3", job_script(tmp_path, step))
    assert_one_job_each(tmp_path, "run.trace", "run-2.trace", "run-3.trace")


def test_a_requeued_job_does_not_join_the_trace_of_its_first_try(submit, program, tmp_path):
    # Slurm holds a requeued job for minutes, so this gives a new step the numbers that it would have.
    step = ["env", "SLURM_JOB_ID=7", "SLURM_STEP_ID=0", *record_command("run.trace", [program])]
    submit(*SRUN, *step)
    (tmp_path / "run.trace" / "symbols.json").unlink()  # as after a kill
    submit(*SRUN, "env", "SLURM_RESTART_COUNT=1", *step)
    assert_one_job_each(tmp_path, "run.trace", "run-2.trace")


@pytest.mark.parametrize("export", ["ALL", "NONE"])
def test_around_sbatch(submit, program, tmp_path, export):
    script = job_script(tmp_path, f"#SBATCH --export={export}", [*SRUN, program])
    result = submit(*record_command("run.trace", ["sbatch", "--begin=now+1", script]))
    assert "recorded when it runs" in result.stderr
    assert_one_job_each(tmp_path, "run.trace")


@pytest.mark.parametrize(
    "options, env",
    [(["--export=NONE"], {}), (["--export", "UCX_TLS"], {}), ([], {"SLURM_EXPORT_ENV": "NONE"})],
)
def test_srun_that_passes_on_little(submit, program, tmp_path, options, env):
    rank = ["/bin/sh", "-c", f'echo "$1" "$PRIVATE"; UCX_TLS=self,sm exec {program}', "sh", "--export=NONE"]
    result = submit(*record_command("run.trace", [*SRUN, *options, *rank]), env=env | {"PRIVATE": "seen"})
    assert result.stdout.count("--export=NONE \n") == 2
    assert_one_job_each(tmp_path, "run.trace")


def test_several_programs_from_a_file(submit, mpich, program, tmp_path):
    programs = [program, mpich.compile("ring.c", "-O0")]
    for name, before in ("around", ""), ("inside", f"{RANKSCOPE} record -o inside.trace --"):
        (tmp_path / name).write_text(
            "".join(f"{rank} {before} {path}\n" for rank, path in enumerate(programs))
        )
    submit(*record_command("around.trace", [*SRUN, "--multi-prog", "around"]))
    submit(*SRUN, "--multi-prog", "inside")
    assert_one_job_each(tmp_path, "around.trace", "inside.trace")


@pytest.mark.parametrize("cause", ["cancellation", "time_limit"])
def test_a_cancellation_is_told_from_a_time_limit(slurm, submit, mpich, tmp_path, cause):
    # Slurm's shortest limit is a minute. At its end Slurm does as scancel does, so this gives an earlier one.
    limit = ["env", f"SLURM_JOB_END_TIME={int(time.time())}"] if cause == "time_limit" else []
    step = [*SRUN, *limit, *record_command("run.trace", [mpich.compile("endings.c"), "sleeps"])]
    job = mpich.run(
        slurm.command(["sbatch", "--parsable", "--time=60", job_script(tmp_path, step)], tmp_path)
    )
    output = tmp_path / f"out.{job.stdout.strip()}"
    wait_until(lambda: output.exists() and re.search(r"^\d+$", output.read_text(), re.MULTILINE))
    submit("scancel", job.stdout.strip())
    assert only(Trace(tmp_path / "run.trace").table("hang", "job"))["stopped_by"] == cause


def test_the_recipes_of_the_manual(slurm, mpich, tmp_path):
    follow_the_manual(slurm, mpich, tmp_path, nodes=1)
