# Adds the Rust crates to a copy of the package, as src/rust/vendor.tar.xz, and credits their
# authors in inst/AUTHORS. The argument is the copy's folder.

platforms <- c(
  "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu", "x86_64-unknown-freebsd",
  "x86_64-apple-darwin", "aarch64-apple-darwin",
  "x86_64-pc-windows-gnu", "x86_64-pc-windows-msvc", "aarch64-pc-windows-gnullvm"
)

run <- function(command, ...) {
  output <- system2(command, c(...), stdout = TRUE)
  if (!is.null(attr(output, "status"))) stop(command, " failed", call. = FALSE)
  invisible(output)
}

cargo <- function(...) run("cargo", ..., "--locked", "--quiet")

# The crates that some platform compiles, as "name-version".
compiled_crates <- function() {
  tree <- cargo("tree --all-features --edges no-dev --prefix none", paste("--target", platforms))
  unique(sub("^(\\S+) v(\\S+).*", "\\1-\\2", tree))
}

trim_crate <- function(folder, compiled) {
  checksum_file <- file.path(folder, ".cargo-checksum.json")
  checksum <- jsonlite::read_json(checksum_file)$package
  contents <- list.files(folder, all.files = TRUE, no.. = TRUE)
  if (compiled) {
    extras <- "^([.].*|tests?|benches|examples|docs?|ci|Cargo[.](lock|toml[.]orig)|CHANGELOG.*)$"
    unlink(file.path(folder, grep(extras, contents, value = TRUE)), recursive = TRUE)
  } else {
    # Cargo wants a manifest and a library for every crate in the lock file, compiled or not.
    unlink(file.path(folder, setdiff(contents, "Cargo.toml")), recursive = TRUE)
    dir.create(file.path(folder, "src"))
    file.create(file.path(folder, "src", "lib.rs"))
  }
  writeLines(sprintf('{"files":{},"package":"%s"}', checksum), checksum_file)
}

credit <- function(crate) {
  authors <- trimws(sub("<.*", "", unlist(crate$authors)))
  if (length(authors) == 0) authors <- paste("The", crate$name, "developers")
  c(
    "", paste(crate$name, crate$version),
    paste("  Authors:", toString(authors)),
    paste("  Licence:", crate$license),
    sprintf("  Source:  https://crates.io/crates/%s", crate$name)
  )
}

setwd(file.path(commandArgs(trailingOnly = TRUE), "src", "rust"))
compiled <- compiled_crates()
cargo("vendor --versioned-dirs vendor")
vendored <- list.files("vendor")
for (crate in vendored) trim_crate(file.path("vendor", crate), crate %in% compiled)

crates <- jsonlite::parse_json(cargo("metadata --all-features --format-version 1"))$packages
names(crates) <- vapply(crates, function(crate) paste0(crate$name, "-", crate$version), "")
dir.create("../../inst", showWarnings = FALSE)
writeLines(
  c(
    "survnet is distributed with these Rust crates, whose authors hold the copyright. Their",
    "sources, and the licence files published with them, are in src/rust/vendor.tar.xz.",
    unlist(lapply(crates[intersect(vendored, compiled)], credit))
  ),
  "../../inst/AUTHORS"
)
cat(
  "Copyright: The authors of the bundled Rust crates are listed in inst/AUTHORS.\n",
  file = "../../DESCRIPTION", append = TRUE
)

dir.create("cargo-home")
writeLines(
  c("[source.crates-io]", 'replace-with = "vendored"', "[source.vendored]", 'directory = "vendor"'),
  "cargo-home/config.toml"
)
run("tar", "-cJf vendor.tar.xz vendor cargo-home")
unlink(c("vendor", "cargo-home"), recursive = TRUE)
