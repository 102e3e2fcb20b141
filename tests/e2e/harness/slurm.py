"""A Slurm of one or two nodes, in namespaces: nothing else can reach it, and no job outlives it."""

import contextlib
import os
import re
import shutil
import subprocess

import pytest

from harness.jobs import wait_until
from harness.paths import BUILD, REPOSITORY
from harness.processes import run, started
from harness.traces import Trace, only

SETTINGS = """
ClusterName=tests
SlurmctldHost={1}
NodeName={2} CPUs=8
PartitionName=all Nodes=ALL Default=YES State=UP
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
AuthType=auth/none
CredType=cred/none
AuthInfo=cred_expire=5
KillWait=2
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
StateSaveLocation={0}
SlurmdSpoolDir={0}/%n
SlurmctldPidFile={0}/controller.pid
SlurmdPidFile={0}/%n.pid
"""

# Slurm looks up no address of a host that has only loopback's.
START = """
hostname node; ip link set lo up; ip address add 192.0.2.1/32 dev lo
mount --bind {0}/hosts /etc/hosts
slurmctld -c; slurmd; echo up; read -r _
"""


class Slurm:
    def __init__(self, holder, directory):
        spaces = [f"--{kind}=/proc/{holder}/ns/{name}" for kind, name in (("net", "net"), ("uts", "uts"))]
        spaces += [f"--mount=/proc/{holder}/ns/mnt", f"--pid=/proc/{holder}/ns/pid_for_children"]
        self.enter = ["nsenter", *spaces, "env", f"SLURM_CONF={directory}/slurm.conf"]

    def command(self, words, cwd):
        return [*self.enter[:-1], "-C", cwd, self.enter[-1], *words]

    def wait_for_nodes(self):
        state = self.command(["sinfo", "--noheader", "--format=%t"], "/")
        wait_until(lambda: run(state, status=None).stdout == "idle\n", pause=0.1)

    def wait_for_jobs(self):
        wait_until(lambda: run(self.command(["squeue", "--noheader"], "/")).stdout == "", pause=0.1)


@contextlib.contextmanager
def one_node(directory):
    if os.geteuid() != 0 or not all(shutil.which(tool) for tool in ("slurmctld", "slurmd", "srun", "ip")):
        pytest.skip("needs root, Slurm and iproute2")
    (directory / "slurm.conf").write_text(
        SETTINGS.format(directory, "node(127.0.0.1)", "node NodeAddr=127.0.0.1")
    )
    (directory / "hosts").write_text("127.0.0.1 localhost node\n")
    apart = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"]
    env = {"SLURM_CONF": str(directory / "slurm.conf")}
    with started([*apart, "sh", "-ec", START.format(directory)], env, stdin=subprocess.PIPE) as holder:
        if holder.stdout.readline() != "up\n":
            pytest.skip(f"cannot start Slurm in namespaces: {holder.stderr.read()}")
        slurm = Slurm(holder.pid, directory)
        slurm.wait_for_nodes()
        yield slurm


@contextlib.contextmanager
def on_hosts(hosts):
    """One node on each of `harness.hosts`. Commands run on the first."""
    names = list(hosts.pids)
    (hosts.directory / "slurm.conf").write_text(SETTINGS.format(hosts.directory, names[0], ",".join(names)))
    env = {"SLURM_CONF": str(hosts.directory / "slurm.conf")}
    with contextlib.ExitStack() as stack:
        holders = []
        for name in names:
            (hosts.directory / name).mkdir()
            script = "slurmctld -c; " * (name == names[0]) + "slurmd; echo up; read -r _"
            command = hosts.on(
                name, ["unshare", "--pid", "--mount-proc", "--kill-child", "sh", "-ec", script]
            )
            holders.append(stack.enter_context(started(command, env, stdin=subprocess.PIPE)))
            assert holders[-1].stdout.readline() == "up\n", holders[-1].stderr.read()
        slurm = Slurm(holders[0].pid, hosts.directory)
        slurm.wait_for_nodes()
        yield slurm


def manual(mpi, directory, case, scratch):
    """Writes the manual's job as it is printed. Gives its other commands, and the environment for all."""
    text = (REPOSITORY / "docs/large-runs.md").read_text().partition("## Slurm")[2].partition("\n## ")[0]
    (directory / "job.sh").write_text(re.search(r"```sh\n(.*?)```", text, re.DOTALL)[1])
    (directory / "app").write_text(f"#!/bin/sh\nexec {mpi.compile('endings.c')} {case}\n")
    (directory / "app").chmod(0o755)
    env = {"SCRATCH": str(scratch), "SLURM_MPI_TYPE": "pmi2", "PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"}
    return re.findall(r"^    (srun .*)", text, re.MULTILINE), env


def follow_the_manual(slurm, mpi, directory, nodes, scratch=None, shared_as=None, env=None):
    """The nodes see the folder `scratch` as `shared_as`. Options of sbatch override the script's size."""
    scratch, shared_as = scratch or directory, shared_as or directory
    later, settings = manual(mpi, directory, "nothing", shared_as)
    env = settings | (env or {})
    # Two ranks, since with more MPICH 4.0 over TCP may itself hang in MPI_Finalize.
    mpi.run(
        slurm.command(["sbatch", f"--nodes={nodes}", f"--ntasks-per-node={2 // nodes}", "job.sh"], directory),
        env=env,
    )
    slurm.wait_for_jobs()
    trace = Trace(only(list(scratch.glob("*.trace"))))
    trace.assert_whole(ranks=2)
    assert (directory / "report.txt").read_text().replace(str(shared_as), str(scratch)) == trace.text(
        "report"
    )
    assert len(later) == 2
    for line in later:
        command = slurm.command(["sh", "-c", line], directory)
        assert mpi.run(command, env=env | {"trace": str(shared_as / trace.path.name)}).stdout
    return trace
