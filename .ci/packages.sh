# shellcheck shell=bash
# shellcheck source=packaging/dependencies.sh
source packaging/dependencies.sh

# Debian ranks Open MPI above MPICH, so mpicc and mpirun are Open MPI's whichever is installed first.
launcher_packages=(libopenmpi-dev openmpi-bin libmpich-dev mpich iproute2 munge libpmi2-0 slurm-client slurmctld slurmd
  slurm-wlm-basic-plugins)

# install_for_ci NAME...: these, and what every build and the launchers' tests need.
install_for_ci() { install_with_apt "${apt_packages[@]}" "${launcher_packages[@]}" "$@"; }
