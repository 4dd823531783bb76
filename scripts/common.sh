# shellcheck shell=bash
# The steps that the scripts share. Sourcing this file moves to the top of the tree.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Set JOBS to use fewer cores than the machine has.
jobs=${JOBS:-$(nproc)}
export PQ_BUILD_DIR=$PWD/build

elsewhere="on any other system, build with conda-forge and environment.yml, as docs/install.md shows"

fail() {
  echo "error: $*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    fail "sudo is missing; run this as root: $*"
  fi
}

# LLVM 22 is in Debian 12's security suite, which a root from debootstrap does not list.
add_security_suite() {
  local list=/etc/apt/sources.list.d/bookworm-security.list archive
  # shellcheck disable=SC2016 # apt expands this.
  archive=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm')
  archive=${archive%%$'\n'*}
  [[ -n $archive && ! -e $list ]] || return 0
  echo "Adding $list, for LLVM 22" >&2
  as_root tee "$list" <<<"deb ${archive%/}-security bookworm-security main" >/dev/null
  as_root apt-get update || as_root rm "$list"
}

# install_packages TASK... installs what is missing of debian-packages.txt.
install_packages() {
  command -v apt-get >/dev/null || fail "this script needs Debian 12; $elsewhere"
  local words package missing=()
  while read -ra words; do
    [[ " $* " == *" ${words[0]:-} "* ]] || continue
    for package in "${words[@]:1}"; do
      [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
        missing+=("$package")
    done
  done <scripts/debian-packages.txt
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}" >&2
  # An unrelated source may be out of reach; what matters is the install.
  as_root apt-get update || echo "warning: some package lists are out of date" >&2
  apt-cache show libmlir-22-dev &>/dev/null || add_security_suite
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install --yes --no-install-recommends "${missing[@]}" ||
    fail "apt could not install the packages; LLVM 22 needs Debian 12 with bookworm-security; $elsewhere"
}

# build CMAKE_OPTION... configures and builds everything.
build() {
  cmake -G Ninja -S . -B "$PQ_BUILD_DIR" --log-level=WARNING "$@"
  cmake --build "$PQ_BUILD_DIR" --parallel "$jobs"
}

quantize_bundled_model() {
  build/bin/posit-quantize models/fashion/model.onnx --name fashion \
    --calib models/fashion/calib.npz --eval models/fashion/test.npz
}

prepare_python() {
  [[ -x .venv/bin/pip ]] || python3 -m venv .venv
  .venv/bin/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
}

build_for_tests() {
  prepare_python
  build -DPQ_BUILD_TESTS=ON -DPQ_BUILD_PYTHON=ON -DPython_EXECUTABLE="$PWD/.venv/bin/python"
}

build_with_sanitizers() {
  PQ_BUILD_DIR=$PWD/build-sanitize
  # Debian's LLVM and protobuf are not instrumented, and would trip over the marks that
  # their own headers leave. A finding must not pass for a refusal, whose status is 1.
  export ASAN_OPTIONS=allow_user_poisoning=0:detect_container_overflow=0:exitcode=99
  export UBSAN_OPTIONS=print_stacktrace=1:exitcode=99
  prepare_python
  build -DPQ_BUILD_TESTS=ON -DPQ_SANITIZE=ON
}

# run_tests PYTEST_OPTION...
run_tests() {
  ctest --test-dir "$PQ_BUILD_DIR" --parallel "$jobs" --output-on-failure --no-tests=error
  # The tests of one file share their builds, so they stay in one process.
  .venv/bin/pytest --numprocesses "$jobs" --dist loadfile "$@"
}
