#!/bin/sh
# Installs R and whichever of the arguments are missing: from Debian's packages where apt exists,
# from CRAN elsewhere. An argument is a program named below, an R package or a field of
# DESCRIPTION. Suggests are optional: those that cannot be had are named and left out.
set -eu
cd "$(dirname "$0")/.."
. ./tools/find-rust.sh

have() { command -v "$1" >/dev/null; }

apt_get() {
  if [ "$(id -u)" -eq 0 ]; then sudo=""; else sudo="sudo"; fi
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@"
}

apt_install() {
  echo "Installing with apt: $*"
  apt_get update
  apt_get install -y --no-install-recommends "$@" >/dev/null
}

# Arguments: the command, its Debian package, where else to get it.
need_program() {
  if have "$1"; then return; fi
  if ! have apt-get; then
    echo "$1 is missing. Install it from <$3> and try again." >&2
    exit 1
  fi
  apt_install "$2"
}

missing() { Rscript tools/packages.R --missing "$@" | xargs; }

# Debian's packages serve only Debian's own R.
debian_r() { have apt-get && [ "$(R RHOME)" = /usr/lib/R ]; }

from_debian() {
  [ -n "$(apt-get indextargets)" ] || apt_get update
  names=$(echo "$*" | tr '[:upper:]' '[:lower:]' | sed 's/[^ ][^ ]*/r-cran-&/g')
  # shellcheck disable=SC2086
  offered=$(apt-cache show $names 2>/dev/null | sed -n 's/^Package: //p' | sort -u | xargs)
  # shellcheck disable=SC2086
  [ -z "$offered" ] || apt_install $offered
}

from_cran() {
  echo "Installing from CRAN: $*"
  Rscript tools/install-cran.R "$@"
}

need_program Rscript r-base-core https://cran.r-project.org

required=""
optional=""
for argument in "$@"; do
  case "$argument" in
    pandoc) need_program pandoc pandoc https://pandoc.org ;;
    qpdf) need_program qpdf qpdf https://qpdf.sourceforge.io ;;
    checkbashisms) need_program checkbashisms devscripts https://tracker.debian.org/devscripts ;;
    Suggests) optional=$(missing Suggests) ;;
    *) required="$required $argument" ;;
  esac
done

# The lists hold package names, which are split into words on purpose.
# shellcheck disable=SC2086
{
  required=$(missing $required)
  [ -n "$required$optional" ] || exit 0
  if debian_r; then
    from_debian $required $optional
    required=$(missing $required)
    [ -z "$required" ] || from_cran $required
  else
    from_cran $required $optional
  fi
  required=$(missing $required)
  optional=$(missing $optional)
}

[ -z "$optional" ] || echo "Not available for this R, so their tests will be skipped: $optional"
if [ -n "$required" ]; then
  echo "Could not install: $required" >&2
  exit 1
fi
