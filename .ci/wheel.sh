# shellcheck shell=bash
# The wheel, as a user gets it.

# build_cpu_wheel OPTION...: in build-cpu, which is then a build of the preset cpu with those -D options.
build_cpu_wheel() {
  local option settings=()
  for option in -DCOLLRUN_BUILD_TESTS=ON "$@"; do
    settings+=("--config-settings=cmake.define.${option#-D}")
  done
  rm -rf build-wheel
  python3 -m pip wheel --quiet --disable-pip-version-check . --wheel-dir build-wheel "${settings[@]}" \
    --config-settings=build-dir=build-cpu --config-settings=cmake.args=--preset=cpu \
    --config-settings=build.targets="runner/all;plugins/all"
}

# make_test_environment FOLDER: with the packages of tests/python. Triton 3.6's interpreter fails with NumPy 2.4.
make_test_environment() {
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check --no-compile torch==2.11.0 "numpy<2.4" pandas pytest
}

# test_wheel FOLDER: in that environment, away from the checkout. The tests take their own plugins from build/.
test_wheel() (
  local checkout=$PWD
  "$1/bin/pip" install --quiet --disable-pip-version-check --force-reinstall build-wheel/collrun-*-py3-none-*.whl
  cd "$1" || exit
  unset PYTHONPATH
  bin/collrun --plugin libar_multimem.so | tail -n 1
  bin/all_reduce_perf --device cpu --plugin ar_lsa -g 2 -b 1K -e 1K | grep '0 OK'
  bin/collrun new mine --language c >/dev/null
  cmake -S mine -B mine/build >/dev/null
  cmake --build mine/build >/dev/null
  bin/collrun --plugin mine/build/libmine.so --validate-only | tail -n 1

  export COLLRUN_BUILD_DIR=$checkout/build COLLRUN_TEST_ALL_PACKAGES=1 PYTHONPYCACHEPREFIX=$1/pycache
  bin/pytest --quiet -p no:cacheprovider "$checkout/tests/python"
)
