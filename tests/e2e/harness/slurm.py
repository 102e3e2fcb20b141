"""A Slurm of one node, in namespaces: nothing else can reach it, and no job outlives it."""

import contextlib
import os
import shutil
import subprocess

import pytest

from harness.jobs import wait_until
from harness.processes import run, started

SETTINGS = """
ClusterName=tests
SlurmctldHost=node(127.0.0.1)
NodeName=node NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=node Default=YES State=UP
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
StateSaveLocation={0}
SlurmdSpoolDir={0}
SlurmctldPidFile={0}/controller.pid
SlurmdPidFile={0}/node.pid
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

    def wait_for_jobs(self):
        wait_until(lambda: run(self.command(["squeue", "--noheader"], "/")).stdout == "", pause=0.1)


@contextlib.contextmanager
def one_node(directory):
    if os.geteuid() != 0 or not all(shutil.which(tool) for tool in ("slurmctld", "slurmd", "srun", "ip")):
        pytest.skip("needs root, Slurm and iproute2")
    (directory / "slurm.conf").write_text(SETTINGS.format(directory))
    (directory / "hosts").write_text("127.0.0.1 localhost node\n")
    apart = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"]
    env = {"SLURM_CONF": str(directory / "slurm.conf")}
    with started([*apart, "sh", "-ec", START.format(directory)], env, stdin=subprocess.PIPE) as holder:
        if holder.stdout.readline() != "up\n":
            pytest.skip(f"cannot start Slurm in namespaces: {holder.stderr.read()}")
        slurm = Slurm(holder.pid, directory)
        state = slurm.command(["sinfo", "--noheader", "--format=%t"], "/")
        wait_until(lambda: run(state, status=None).stdout == "idle\n", pause=0.1)
        yield slurm
