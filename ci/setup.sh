# The steps that ci/quickstart and ci/check share. None needs root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
unset PYTHONPATH

# Both scripts compile in this folder, so that neither repeats the other's work.
native=$PWD/build/native

refuse() {
  echo "$0: $1" >&2
  exit 2
}

# Makes and activates .venv, with what building offloadkit takes.
prepare_venv() {
  local python=${PYTHON:-python3} requirements
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    refuse "Python 3.11 or later is needed; name one in PYTHON"
  [[ ${CXX:-} ]] || command -v c++ >/dev/null || refuse "a C++ compiler is needed; install g++"
  [[ -x .venv/bin/pip ]] || "$python" -m venv .venv
  export PATH=$PWD/.venv/bin:$PATH PYTHON=$PWD/.venv/bin/python
  mapfile -t requirements < <(python -c 'import tomllib
print(*tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"], sep="\n")')
  python -m pip install --quiet "${requirements[@]}" cmake ninja
}

# Usage: install_offloadkit REQUIREMENT [NAME=VALUE...], with definitions for CMake.
install_offloadkit() {
  local settings=("--config-settings=build-dir=$native") definition
  for definition in "${@:2}"; do
    settings+=("--config-settings=cmake.define.$definition")
  done
  echo "Compiling offloadkit, which takes a few minutes the first time"
  python -m pip install --quiet --no-build-isolation "${settings[@]}" "$1"
}
