#!/bin/bash
# with_slurm.sh COMMAND...: runs COMMAND beside a real Slurm of one node, which its srun and scancel then use.
# The daemons live in network, mount and process namespaces of this script's, so no packet can leave and nothing
# outlasts it. It exits with 77 where Slurm is not installed or namespaces cannot be made.
set -eu
PATH=$PATH:/usr/sbin

if [[ $1 != --inside ]]; then
  isolate=(unshare --net --mount --uts --pid --fork --kill-child --mount-proc)
  for program in munged slurmctld slurmd srun ip; do
    command -v "$program" >/dev/null || exit 77
  done
  "${isolate[@]}" true || exit 77
  exec "${isolate[@]}" "$0" --inside "$@"
fi
shift
if (($$ != 1)); then
  echo "with_slurm.sh: --inside is only for this script's own use" >&2
  exit 1
fi
unset "${!SLURM_@}"

hostname node
ip link set lo up
# Name lookups that ask for configured families only ignore 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
mount -t tmpfs -o mode=755 tmpfs /run
mount -t tmpfs tmpfs /dev/shm
state=/run/slurm
# Slurm and Open MPI name their temporary folders after the job's number, which every Slurm of this kind starts at 1.
export TMPDIR=$state/tmp
mkdir -p "$TMPDIR"
echo "127.0.0.1 localhost node" >"$state/hosts"
mount --bind "$state/hosts" /etc/hosts

# shellcheck disable=SC2317  # The trap calls it.
stop_daemons() {
  for daemon in slurmd slurmctld munged; do
    [[ ! -s $state/$daemon.pid ]] || kill "$(<"$state/$daemon.pid")" || true
  done
}
trap stop_daemons EXIT

(umask 077 && head -c 128 /dev/urandom >"$state/key")
munged --force --key-file="$state/key" --socket="$state/munge" --pid-file="$state/munged.pid" \
  --log-file="$state/munged.log" --seed-file="$state/seed"

# srun's status does not tell whether any task started, so each leaves this file.
printf '#!/bin/sh\n: >%s\n' "$state/task_started" >"$state/prolog"
chmod +x "$state/prolog"

export SLURM_CONF=$state/slurm.conf COLLRUN_TEST_HAS_SLURM=1
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=node(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket=$state/munge
SlurmUser=root
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/spool
TmpFS=$TMPDIR
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
TaskProlog=$state/prolog
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
MessageTimeout=60
NodeName=node NodeAddr=127.0.0.1 CPUs=256
PartitionName=all Nodes=ALL Default=YES State=UP
END
slurmctld
slurmd
if ! timeout 120 srun --quiet true; then
  tail "$state"/*.log >&2
  exit 1
fi

"$@"
