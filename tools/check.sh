#!/bin/sh
# Runs R CMD check, without the network, on the tarball in the folder given, and fails on any
# warning. Further arguments go to R CMD check.
set -eu
cd "$1"
shift

# An empty repository stands in for CRAN, whose indexes the check would otherwise download.
mkdir -p repository/src/contrib repository/web/packages
: >repository/src/contrib/PACKAGES
Rscript -e 'saveRDS(cbind(Package = "", Maintainer = "")[0, ], "repository/web/packages/packages.rds")'
echo "options(repos = c(CRAN = 'file://$PWD/repository'))" >repository/profile.R

export R_PROFILE_USER="$PWD/repository/profile.R" R_CRAN_WEB="file://$PWD/repository"
export _R_CHECK_CRAN_INCOMING_REMOTE_=false _R_CHECK_SYSTEM_CLOCK_=false
# Debian lacks some suggested packages.
export _R_CHECK_FORCE_SUGGESTS_=false

R CMD check --no-manual "$@" survnet_*.tar.gz
! grep -E '^Status:.*(WARNING|ERROR)' survnet.Rcheck/00check.log
