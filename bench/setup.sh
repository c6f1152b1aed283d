#!/bin/sh
# Readies the benchmarks' peers. Python's go into bench/venv, unless BENCH_PYTHON names a Python
# that has them. R's are only checked, since they would go into your own library.
set -eu
cd "$(dirname "$0")/.."

python=${BENCH_PYTHON:-bench/venv/bin/python}
if ! "$python" -c 'import pycox.models' 2>/dev/null; then
  if [ -n "${BENCH_PYTHON:-}" ]; then
    echo "BENCH_PYTHON ($python) cannot import pycox. Run: $python -m pip install torch pycox" >&2
    exit 1
  fi
  echo "Installing torch and pycox into bench/venv (a few gigabytes)"
  python3 -m venv bench/venv || {
    echo "This needs Python 3 with venv. On Debian or Ubuntu: apt-get install python3-venv" >&2
    exit 1
  }
  "$python" -m pip install --quiet torch pycox
fi

"${RSCRIPT:-Rscript}" bench/lib/peers-installed.R
