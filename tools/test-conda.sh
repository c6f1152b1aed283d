#!/bin/sh
# Runs the R tests under conda-forge's R 4.5, which has every suggested package, and allows no skip.
# The argument is the library to install survnet into. The environment is kept in the user's cache.
set -eu
cd "$(dirname "$0")/.."
library=$1
prefix="${XDG_CACHE_HOME:-$HOME/.cache}/survnet/r-4.5"

declared=$(Rscript tools/packages.R Depends Imports Suggests)
packages="r-base=4.5 $(echo "$declared" | tr '[:upper:]' '[:lower:]' | sed 's/^/r-/' | xargs)"

if [ "$(cat "$prefix/packages.txt" 2>/dev/null)" != "$packages" ]; then
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is missing. Install it from <https://mamba.readthedocs.io>." >&2
    exit 1
  fi
  echo "Installing from conda-forge into $prefix: $packages"
  rm -rf "$prefix"
  # shellcheck disable=SC2086
  micromamba create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge $packages
  echo "$packages" >"$prefix/packages.txt"
fi

# Packages built for another R must stay out of sight.
export PATH="$prefix/bin:$PATH" R_LIBS="$library" R_LIBS_USER="$library" R_LIBS_SITE="$library"
mkdir -p "$library"
R CMD INSTALL --preclean --clean --library="$library" .
Rscript tools/test.R --no-skips
