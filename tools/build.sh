#!/bin/sh
# Builds the source tarball, with its vignettes, in the folder given. --vendor adds the crates.
set -eu
cd "$(dirname "$0")/.."
folder=$1

# R CMD build would copy the compiled crates too. Dates are kept so that cargo compiles nothing twice.
rm -rf "$folder"
mkdir -p "$folder/survnet"
tar -cf - --exclude=./.git --exclude=./.build --exclude=./src/rust/target --exclude=./bench . |
  tar -xf - -C "$folder/survnet"

build() { (cd "$folder" && R CMD build "$@" survnet && rm -rf survnet); }
build

# The crates go in after the vignettes are built, which would otherwise compile them all afresh.
if [ "${2:-}" = --vendor ]; then
  tar -xzf "$folder"/survnet_*.tar.gz -C "$folder"
  Rscript tools/vendor.R "$folder/survnet"
  build --no-build-vignettes
fi

tarball=$(ls "$folder"/survnet_*.tar.gz)
bytes=$(wc -c <"$tarball")
echo "$tarball: $bytes bytes"
if [ "$bytes" -ge 5000000 ]; then
  echo "CRAN asks for a tarball under 5 MB." >&2
  exit 1
fi
