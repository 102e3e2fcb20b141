"""Two hosts on one machine: namespaces with their own names, joined only to each other."""

import contextlib
import os
import shutil
import subprocess

import pytest

from harness.processes import run, started

ADDRESSES = {"alpha": "192.0.2.1", "beta": "192.0.2.2"}
INTERFACE = "link0"
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"

# Like ssh, it skips its options, starts in another directory and passes on no environment.
SSH = """#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
host=$1
shift
case $host in
{cases}
*) echo "unknown host $host" >&2; exit 255 ;;
esac
exec nsenter --target $pid --net --uts --mount env -i PATH={path} HOME={home} sh -c "$*"
"""


class Hosts:
    def __init__(self, pids, directory):
        self.pids = pids
        self.directory = directory
        self.ssh = directory / "ssh"
        cases = "\n".join(f"{name}) pid={pid} ;;" for name, pid in pids.items())
        self.ssh.write_text(SSH.format(cases=cases, path=PATH, home=directory))
        self.ssh.chmod(0o755)

    def on(self, name, command):
        target = ["--target", self.pids[name]]
        return ["nsenter", *target, "--net", "--uts", "--mount", f"--wd={self.directory}", *command]

    @contextlib.contextmanager
    def sharing(self, folder):
        """Gives a path under which each host has its own FUSE mount of `folder`, as of a file server."""
        if not shutil.which("bindfs") or not os.access("/dev/fuse", os.W_OK):
            pytest.skip("needs bindfs and FUSE")
        place = self.directory / "network"
        place.mkdir()
        with contextlib.ExitStack() as stack:
            for name in self.pids:
                stack.enter_context(started(self.on(name, ["bindfs", "-f", folder, place])))
                run(self.on(name, ["sh", "-c", f"until mountpoint -q {place}; do sleep 0.02; done"]))
            yield place

    def launch(self, mpi, *command):
        """A command for the first host that starts one rank on each."""
        hosts = ",".join(self.pids)
        if mpi.family == "mpich":
            remote = ["-launcher", "ssh", "-launcher-exec", self.ssh, "-iface", INTERFACE]
            return mpi.launch("-hosts", hosts, *remote, "-genv", "UCX_TLS", "self,tcp", *command)
        settings = {
            "plm_rsh_agent": self.ssh,
            "btl": "self,tcp",
            "btl_tcp_if_include": INTERFACE,
            "oob_tcp_if_include": INTERFACE,
        }
        options = [word for setting in settings.items() for word in ("--mca", *setting)]
        return mpi.launch("--host", hosts, *options, *command)


def start_host(stack, name, hosts_file):
    """The id of a process that holds the host's namespaces until its input closes."""
    script = f"hostname {name} && mount --bind {hosts_file} /etc/hosts"
    # A new /sys shows the host's own network. Slurm does not start without the control groups of the old one.
    script += " && mount --rbind /sys/fs/cgroup /mnt && mount -t sysfs sysfs /sys"
    script += " && mount --move /mnt /sys/fs/cgroup"
    script += " && mount -t tmpfs tmpfs /dev/shm"
    command = ["unshare", "--net", "--uts", "--mount", "sh", "-c", f"{script} && echo up && exec cat"]
    holder = stack.enter_context(started(command, stdin=subprocess.PIPE))
    if holder.stdout.readline() != "up\n":
        pytest.skip(f"cannot make namespaces: {holder.stderr.read()}")
    return holder.pid


@contextlib.contextmanager
def two_hosts(directory):
    if not all(shutil.which(tool) for tool in ("ip", "nsenter", "unshare")):
        pytest.skip("needs iproute2 and util-linux")
    hosts_file = directory / "hosts"
    names = {"localhost": "127.0.0.1"} | ADDRESSES
    hosts_file.write_text("".join(f"{address} {name}\n" for name, address in names.items()))
    with contextlib.ExitStack() as stack:
        hosts = Hosts({name: start_host(stack, name, hosts_file) for name in ADDRESSES}, directory)
        veth = f"ip link add name {INTERFACE} type veth peer name {INTERFACE} netns {hosts.pids['beta']}"
        cable = run(hosts.on("alpha", veth.split()), status=None)
        if cable.returncode != 0:
            pytest.skip(f"cannot join namespaces: {cable.stderr}")
        for name, address in ADDRESSES.items():
            script = (
                f"ip address add {address}/24 dev {INTERFACE}; ip link set {INTERFACE} up; ip link set lo up"
            )
            run(hosts.on(name, ["sh", "-ec", script]))
        # The kernel takes up to a second to report a link as running, and UCX ignores it until then.
        wait = f"until grep -q up /sys/class/net/{INTERFACE}/operstate; do sleep 0.05; done"
        for name in ADDRESSES:
            run(hosts.on(name, ["sh", "-c", wait]))
        yield hosts
