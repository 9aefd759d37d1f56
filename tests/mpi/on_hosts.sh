#!/bin/bash
# on_hosts.sh SLOTS COMMAND...: runs COMMAND, which holds an mpirun of Open MPI, with test hosts to launch on.
# SLOTS, such as 3,2,1, gives the processes of host1, host2 and so on. Each host is a network namespace with a name of
# its own. All of it lives in namespaces of this script's, so no packet can leave and nothing outlasts it.
# It exits with 77 where namespaces cannot be made.
set -eu
self=$(realpath "$0")

case $1 in
  --agent) # In place of ssh.
    host=$2
    shift 2
    if [[ ! $host =~ ^host[0-9]$ || ! -e /run/netns/$host ]]; then
      echo "on_hosts.sh: $host is no test host" >&2
      exit 1
    fi
    exec ip netns exec "$host" unshare --uts sh -c "hostname $host; $*"
    ;;
  --inside) shift ;;
  *)
    unshare --net --mount --uts true || exit 77
    exec unshare --net --mount --uts "$self" --inside "$@"
    ;;
esac

IFS=, read -ra slots <<<"$1"
shift
hostfile=/run/netns/.hosts

make_hosts() {
  hostname launcher &&
    mkdir -p /run/netns && mount -t tmpfs tmpfs /run/netns &&
    mount -t tmpfs -o "size=${SHM_SIZE:-2g}" tmpfs /dev/shm &&
    ip link set lo up && ip link add switch type bridge &&
    ip address add 10.77.0.254/24 dev switch && ip link set switch up || return 1
  for ((number = 1; number <= ${#slots[@]}; ++number)); do
    local host=host$number
    ip netns add "$host" && ip link add "to-$host" type veth peer name wire netns "$host" &&
      ip link set "to-$host" master switch up && ip -n "$host" link set lo up &&
      ip -n "$host" address add "10.77.0.$number/24" dev wire && ip -n "$host" link set wire up || return 1
    echo "$host slots=${slots[number - 1]}" >>"$hostfile"
  done
}
make_hosts || exit 77

export OMPI_MCA_orte_default_hostfile=$hostfile OMPI_MCA_plm_rsh_agent="$self --agent" OMPI_MCA_plm_rsh_no_tree_spawn=1
export OMPI_MCA_btl_tcp_if_include=10.77.0.0/24 OMPI_MCA_oob_tcp_if_include=10.77.0.0/24
# Test hosts have no addresses in any name service.
export OMPI_MCA_if_base_do_not_resolve=1
exec "$@"
