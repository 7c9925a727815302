"""Other people's servers, run in the foreground on loopback with every file in one folder."""

import os
import pwd
import re
import shutil
import socket
import subprocess

from harness import ROOT, Daemon, wait_until

SEARCH_PATH = os.environ["PATH"] + ":/usr/sbin"


def start(program, *words, log, **options):
    path = shutil.which(program, path=SEARCH_PATH)
    assert path, f"{program} is missing; `make test-cluster` installs it"
    with log.open("wb") as file:
        return subprocess.Popen([path, *map(str, words)], stdout=file, stderr=file, **options)


def stop(process):
    process.terminate()
    try:
        process.wait(30)
    finally:
        process.kill()


class Balancer(Daemon):
    """config/haproxy.cfg with its addresses changed, and nothing else. It answers as a daemon."""

    def __init__(self, folder, daemons):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
            config = (ROOT / "config/haproxy.cfg").read_text()
            config = re.sub(r"(?m)^( +bind) .*", rf"\1 fd@{listener.fileno()}", config)
            config = re.sub(r"(?m)^( +server (\S+)) \S+",
                            lambda line: f"{line[1]} 127.0.0.1:{daemons[line[2]].port}", config)
            (folder / "haproxy.cfg").write_text(config)
            self.log_path = folder / "haproxy.log"
            self.process = start("haproxy", "-db", "-f", folder / "haproxy.cfg", log=self.log_path,
                                 pass_fds=[listener.fileno()])


def free_ports(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


SLURM_CONF = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
GresTypes=card
MailProg=/bin/true
SchedulerParameters=sched_interval=1,batch_sched_delay=0
NodeName=box1 NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[1]} CPUs=4 Gres=card:1
NodeName=box2 NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[2]} CPUs=4 Gres=card:1
PartitionName=all Nodes=ALL Default=YES
"""


class Slurm:
    """A controller and two nodes, with a key of their own."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.env = {name: value for name, value in os.environ.items()
                    if not name.startswith(("SLURM_", "SBATCH_"))}
        self.env["SLURM_CONF"] = str(folder / "slurm.conf")

    def start(self):
        folder, user = self.folder, pwd.getpwuid(os.getuid()).pw_name
        (folder / "slurm.conf").write_text(
            SLURM_CONF.format(folder=folder, user=user, ports=free_ports(3)))
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        self._start("munged", "--foreground",
                    *(f"--{flag}={folder}/munge.{suffix}" for flag, suffix in files.items()))
        wait_until((folder / "munge.socket").exists)
        self._start("slurmctld", "-D")
        self._start("slurmd", "-D", "-N", "box1")
        self._start("slurmd", "-D", "-N", "box2")
        wait_until(lambda: self.run("sinfo", "-h", "-N", "-o%T").stdout.split() == ["idle"] * 2, 60)

    def _start(self, program, *words):
        log = self.folder / f"{program}{len(self.processes)}.log"
        self.processes.append(start(program, *words, log=log, env=self.env))

    def run(self, *words, env=None, **options):
        return subprocess.run(list(map(str, words)), env=self.env | (env or {}), timeout=300,
                              capture_output=True, text=True, **options)

    def wait_for_jobs(self):
        wait_until(lambda: not self.run("squeue", "-h", check=True).stdout, 180)

    def stop(self):
        try:
            self.run("scancel", "--partition=all")
            self.wait_for_jobs()
        finally:
            for process in reversed(self.processes):
                stop(process)
