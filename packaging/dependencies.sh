# shellcheck shell=bash
# Gets what a build needs: from apt or dnf where the user may be root, and otherwise from conda-forge.
# What does not come from the system goes into build-tools/ in the current folder.

apt_packages=(g++ cmake ninja-build python3 libbenchmark-dev libboost-dev libcli11-dev libfmt-dev libgtest-dev
  nlohmann-json3-dev)
dnf_packages=(gcc-c++ cmake ninja-build python3 google-benchmark-devel boost-devel cli11-devel fmt-devel gtest-devel
  json-devel)
conda_packages=("cmake>=3.25" ninja benchmark libboost-headers cli11 fmt gtest gmock nlohmann_json)
tools_folder=$PWD/build-tools

has() { command -v "$1" >/dev/null; }

# sudo may ask for a password only of a user who is likely to have the right.
may_be_root() {
  (($(id -u) == 0)) && return 0
  has sudo && { sudo -n true 2>/dev/null || [[ -t 0 && " $(id -Gn) " =~ \ (sudo|wheel|admin)\  ]]; }
}

as_root() {
  if (($(id -u) == 0)); then "$@"; else may_be_root && sudo "$@"; fi
}

# install_with_apt NAME...: those that are missing.
install_with_apt() {
  local package missing=()
  for package in "$@"; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed && continue
    # A program may have come from elsewhere, and be newer than its package.
    has "${package%-build}" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  local apt=(as_root env DEBIAN_FRONTEND=noninteractive apt-get --quiet=2 -o DPkg::Lock::Timeout=300)
  ! may_be_root || echo "Installing ${missing[*]}"
  # One source that cannot be reached need not matter to these packages.
  "${apt[@]}" update || true
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null && return 0
  echo "Cannot run, as root: apt-get install ${missing[*]}" >&2
  return 1
}

# install_with_dnf NAME...: those that are missing. RHEL and its kin have them in EPEL and in CodeReady Builder.
install_with_dnf() {
  local package missing=() options=(--assumeyes --quiet)
  for package in "$@"; do
    rpm --query --quiet "$package" || has "${package%-build}" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if may_be_root; then
    echo "Installing ${missing[*]}"
    local repository
    for repository in $(dnf --quiet repolist --all | grep -oE '^(crb|codeready-builder-for-\S*[^-]-rpms) ' | grep -vE 'debug|source|eus'); do
      options+=("--enablerepo=$repository")
    done
    # Fedora has no such package and needs none, and RHEL itself has it from its administrator.
    rpm --query --quiet epel-release || as_root dnf "${options[@]}" install epel-release &>/dev/null || true
    as_root dnf "${options[@]}" install "${missing[@]}" && return 0
  fi
  echo "Cannot run, as root and with EPEL: dnf install ${missing[*]}" >&2
  return 1
}

# create_conda_environment FOLDER PACKAGE...: unless it was made with these already.
create_conda_environment() {
  local folder=$1 tool printed
  shift
  [[ -f $folder/packages && $(<"$folder/packages") == "$*" ]] && return 0
  for tool in "${MAMBA_EXE:-micromamba}" mamba "${CONDA_EXE:-conda}"; do
    has "$tool" || continue
    echo "Installing from conda-forge into $folder: $*"
    rm -rf "$folder"
    if ! printed=$("$tool" create --yes --prefix "$folder" --override-channels --channel conda-forge "$@" 2>&1); then
      tail -n 20 <<<"$printed" >&2
      return 1
    fi
    echo "$*" >"$folder/packages"
    return 0
  done
  echo "Without root, the packages come from conda-forge. Put micromamba, mamba or conda in PATH; none needs root." >&2
  return 1
}

has_compiler() {
  printf '#include <span>\n#include <atomic>\nstd::atomic_ref<int>* a;\n#if !__clang__ && __GNUC__ < 11\n#error\n#endif\n' |
    "${CXX:-c++}" -std=c++20 -fsyntax-only -x c++ - 2>/dev/null
}

has_libraries() {
  printf '#include <%s>\n' benchmark/benchmark.h boost/version.hpp CLI/Version.hpp fmt/core.h gtest/gtest.h nlohmann/json.hpp |
    "${CXX:-c++}" -std=c++20 -E -x c++ - &>/dev/null
}

has_cmake() { printf '3.25\n%s\n' "$(cmake --version 2>/dev/null | sed -n '1s/[^0-9]*//p')" | sort --version-sort --check=quiet; }

install_with_conda() {
  local packages=("${conda_packages[@]}") needs_compiler=false
  has_compiler || needs_compiler=true
  # Every CUDA from 12.2 on accepts this one.
  ! $needs_compiler || packages+=(gcc=12 gxx=12 binutils)
  create_conda_environment "$tools_folder" "${packages[@]}" || return 1
  ! $needs_compiler || export CC=$tools_folder/bin/gcc CXX=$tools_folder/bin/g++
  export PATH=$tools_folder/bin:$PATH CMAKE_PREFIX_PATH=$tools_folder${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
  # Its libraries need its libstdc++, which is newer than the system's.
  export LDFLAGS="-L$tools_folder/lib -Wl,-rpath,$tools_folder/lib ${LDFLAGS:-}"
}

# Kitware's own wheel.
install_cmake_with_pip() {
  if [[ ! -x $tools_folder/bin/cmake ]]; then
    echo "Installing a newer CMake into $tools_folder, since collrun needs 3.25"
    ! has apt-get || install_with_apt python3-venv || true
    python3 -m venv "$tools_folder" && "$tools_folder/bin/pip" install --quiet "cmake>=3.25" || return 1
  fi
  export PATH=$tools_folder/bin:$PATH
}

install_from_system() {
  has_compiler && has_libraries && has ninja && has cmake && return 0
  if has apt-get; then
    install_with_apt "${apt_packages[@]}"
  else
    has dnf && install_with_dnf "${dnf_packages[@]}"
  fi
}

# COLLRUN_PACKAGES is auto, conda or none.
install_dependencies() {
  case ${COLLRUN_PACKAGES:-auto} in
    none) ;;
    conda) install_with_conda ;;
    auto)
      if [[ ! -d $tools_folder/conda-meta ]] && install_from_system && has_compiler; then
        has_cmake || install_cmake_with_pip || install_with_conda
      else
        install_with_conda
      fi
      ;;
    *) echo "COLLRUN_PACKAGES is '$COLLRUN_PACKAGES'. Use auto, conda or none." >&2 && return 6 ;;
  esac
}

# Only the system's MPI suits its network and its scheduler, so none comes from conda-forge.
install_mpi() {
  local folder=/usr/lib64/openmpi/bin # Where dnf puts it.
  has mpicc && return 0
  if [[ ! -x $folder/mpicc ]]; then
    [[ ${COLLRUN_PACKAGES:-auto} == auto ]] && may_be_root || return 0
    if has apt-get; then install_with_apt libopenmpi-dev openmpi-bin; else has dnf && install_with_dnf openmpi-devel; fi
  fi
  [[ ! -x $folder/mpicc ]] || export PATH=$PATH:$folder
}
