# shellcheck shell=bash
# The steps that the scripts share. Sourcing this file moves to the top of the tree.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Set JOBS to use fewer cores than the machine has.
jobs=${JOBS:-$(nproc)}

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

# install_packages TASK... installs what is missing of debian-packages.txt.
install_packages() {
  command -v apt-get >/dev/null ||
    fail "this script needs Debian 12; see scripts/debian-packages.txt for what to install"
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
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install --yes --no-install-recommends "${missing[@]}" ||
    fail "apt could not install the packages; LLVM 22 needs Debian 12 with bookworm-security"
}

# build CMAKE_OPTION... configures and builds everything in build/.
build() {
  cmake -G Ninja -S . -B build --log-level=WARNING "$@"
  cmake --build build --parallel "$jobs"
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
