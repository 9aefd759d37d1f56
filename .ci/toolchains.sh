# shellcheck shell=bash
# The oldest and the newest of everything that collrun builds with, CUDA 12.8, and NVSHMEM. Each goes into build-NAME-tools.

other_toolchain=(--log-level=NOTICE -DCMAKE_COMPILE_WARNING_AS_ERROR=ON -DCMAKE_UNITY_BUILD=ON -DCOLLRUN_SHORT_TYPE_LIST=ON
  -DCMAKE_CUDA_ARCHITECTURES=90 -DCOLLRUN_CUDA=ON -DCOLLRUN_NCCL=ON -DCOLLRUN_MPI=ON -DMPI_EXECUTABLE_SUFFIX=.mpich)
# nvcc without the compiler that conda-forge would add to it.
cuda_packages=(cuda-nvcc-tools cuda-nvcc-impl cuda-nvcc-dev_linux-64 cuda-cudart-dev cuda-cudart-static cuda-driver-dev
  cuda-cuobjdump)

# Ubuntu 22.04's compiler and libraries, of which Debian 12 has CLI11 and Boost too, with CUDA 12.2 and NCCL 2.19.
configure_oldest() {
  local tools=$PWD/build-oldest-tools
  create_conda_environment "$tools" cuda-version=12.2 "${cuda_packages[@]}" fmt=8.1.1 nlohmann_json=3.10.5 \
    benchmark=1.6.1 gtest=1.11.0 gmock=1.11.0
  [[ -d $tools/nvidia/nccl ]] || python3 -m pip install --quiet --no-deps --target "$tools" nvidia-nccl-cu12==2.19.3
  CC=gcc-11 CXX=g++-11 LDFLAGS="-L$tools/lib -Wl,-rpath,$tools/lib" \
    cmake --preset default -B build-oldest "${other_toolchain[@]}" -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_PREFIX_PATH="$tools" -DNCCL_ROOT="$tools/nvidia/nccl" -DCMAKE_CUDA_COMPILER="$tools/bin/nvcc"
}

# CUDA 12.3 to 12.9 have graph calls of their own, which neither the oldest nor the newest compiles. NCCL 2.27 has windows
# but no device API.
configure_middle() {
  local tools=$PWD/build-middle-tools
  create_conda_environment "$tools" cuda-version=12.8 "${cuda_packages[@]}"
  [[ -d $tools/nvidia/nccl ]] || python3 -m pip install --quiet --no-deps --target "$tools" nvidia-nccl-cu12==2.27.5
  cmake --preset default -B build-middle "${other_toolchain[@]}" -DCMAKE_BUILD_TYPE=None \
    -DNCCL_ROOT="$tools/nvidia/nccl" -DCMAKE_CUDA_COMPILER="$tools/bin/nvcc"
}

# NVIDIA's wheel of NVSHMEM, for the CUDA that is installed.
configure_with_nvshmem() {
  local tools=$PWD/build-nvshmem-tools major
  cmake --preset default -B build-nvshmem "${other_toolchain[@]}" -DCOLLRUN_NVSHMEM=OFF
  major=$(sed -n 's/^set(CMAKE_CUDA_COMPILER_VERSION "\([0-9]*\).*/\1/p' build-nvshmem/CMakeFiles/*/CMakeCUDACompiler.cmake)
  [[ -d $tools/nvidia/nvshmem ]] || python3 -m pip install --quiet --no-deps --target "$tools" "nvidia-nvshmem-cu$major==3.4.5"
  cmake -B build-nvshmem --log-level=NOTICE -DCOLLRUN_NVSHMEM=ON -DNVSHMEM_ROOT="$tools/nvidia/nvshmem"
}

# configure_newest gcc|clang
configure_newest() {
  local tools=$PWD/build-newest-tools
  create_conda_environment "$tools" "${cuda_packages[@]}" "cuda-version>=13" nccl gxx clangxx mpich \
    cmake ninja benchmark libboost-headers cli11 fmt gtest gmock nlohmann_json
  local cxx=g++
  [[ $1 == gcc ]] || cxx=clang++
  CC=$tools/bin/$1 CXX=$tools/bin/$cxx "$tools/bin/cmake" --preset default -B "build-newest-$1" "${other_toolchain[@]}" \
    -DCMAKE_PREFIX_PATH="$tools" -DNCCL_ROOT="$tools" -DCMAKE_CUDA_COMPILER="$tools/bin/nvcc" \
    -DMPI_EXECUTABLE_SUFFIX= -DMPI_HOME="$tools"
}
