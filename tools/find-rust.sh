# shellcheck shell=sh disable=SC2034
# Sourced from the package's root. Stops unless a recent enough Rust is installed.

# rustup's folder is often missing from the PATH of an R started from a desktop.
PATH="${PATH}:${CARGO_HOME:-${HOME}/.cargo}/bin"
oldest=$(sed -n 's/^rust-version = "1\.\([0-9]*\).*/\1/p' src/rust/Cargo.toml)

refuse_rust() {
  cat >&2 <<EOF
------------------------------------------------------------------------
survnet needs Rust 1.${oldest} or newer, but $1.

Install Rust from <https://rustup.rs>, or run 'rustup update stable' if
you have rustup, and try again. Homebrew's and conda-forge's 'rust' work
too. Rust is needed only while survnet is being installed.
------------------------------------------------------------------------
EOF
  exit 1
}

cargo_version=$(cargo --version 2>/dev/null) || refuse_rust "no working 'cargo' was found"
rustc_version=$(rustc --version 2>/dev/null) || refuse_rust "no working 'rustc' was found"
minor=$(echo "${rustc_version}" | sed 's/^rustc 1\.\([0-9]*\).*/\1/')
[ "${minor}" -ge "${oldest}" ] || refuse_rust "this is ${rustc_version}"
