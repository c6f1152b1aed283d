# Untested: this workflow has never run, and neither have the macOS and Windows builds.
name: check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.os }}, R ${{ matrix.r }}, Rust ${{ matrix.rust }}
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, r: release, rust: stable }
          - { os: ubuntu-latest, r: "4.2", rust: "1.100" }
          - { os: macos-latest, r: release, rust: stable }
          - { os: windows-latest, r: release, rust: stable, target: x86_64-pc-windows-gnu }
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: ${{ matrix.rust }}
          targets: ${{ matrix.target }}
      - uses: r-lib/actions/setup-pandoc@v2
      - uses: r-lib/actions/setup-r@v2
        with:
          r-version: ${{ matrix.r }}
          use-public-rspm: true
      - uses: r-lib/actions/setup-r-dependencies@v2
        with:
          extra-packages: any::rcmdcheck
      - run: cargo test --locked --manifest-path src/rust/Cargo.toml --package survnet-core
      # Fetched ahead, since the check warns of crates downloaded during installation.
      - run: cargo fetch --locked --manifest-path src/rust/Cargo.toml
      - uses: r-lib/actions/check-r-package@v2
        with:
          error-on: '"warning"'
