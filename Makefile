# Every target first installs what it needs. docs/installing.md says what each one does.

BUILD := $(CURDIR)/.build
LIBRARY := $(BUILD)/library
MANIFEST := --manifest-path src/rust/Cargo.toml
CARGO_FLAGS := $(MANIFEST) --locked

# One folder of compiled crates serves every copy of the sources that R makes.
export CARGO_TARGET_DIR ?= $(CURDIR)/src/rust/target
export PATH := $(PATH):$(HOME)/.cargo/bin
export R_LIBS := $(LIBRARY)$(if $(R_LIBS),:$(R_LIBS))
# R runs a make of its own, which cannot share this one's jobs.
unexport MAKEFLAGS MFLAGS

.PHONY: demo install test test-rust test-r test-conda lint lint-rust lint-r check dist check-dist \
  site bench bench-accuracy bench-heads setup setup-test setup-check clean

demo: install
	Rscript tools/demo.R

setup:
	@tools/setup.sh Depends Imports

setup-test: setup
	@tools/setup.sh testthat Suggests

setup-check: setup-test
	@tools/setup.sh pandoc qpdf codetools knitr rmarkdown lintr jsonlite

install: setup
	mkdir -p "$(LIBRARY)"
	R CMD INSTALL --clean --library="$(LIBRARY)" .

test: test-rust test-r

test-rust: setup
	cargo test --package survnet-core $(CARGO_FLAGS)

test-r: setup-test install
	Rscript tools/test.R

test-conda: setup
	tools/test-conda.sh "$(BUILD)/conda-library"

lint: lint-rust lint-r

lint-rust: setup
	cargo fmt --all --check $(MANIFEST)
	cargo clippy --workspace --all-targets $(CARGO_FLAGS) -- -D warnings
	cargo check --workspace $(MANIFEST) --locked

# lintr looks names up in the installed package.
lint-r: setup-check install
	Rscript tools/lint.R

# `make test` runs the tests, so this check leaves them out. It reuses what `install` compiled.
check: setup-check install
	tools/build.sh "$(BUILD)/check"
	tools/check.sh "$(BUILD)/check" --no-tests

dist: setup-check
	tools/build.sh "$(BUILD)/dist" --vendor

# A release is compiled from its own crates alone, as a user would compile it.
check-dist: dist
	@tools/setup.sh checkbashisms
	env -u CARGO_TARGET_DIR tools/check.sh "$(BUILD)/dist" --as-cran

site: setup-check install
	@tools/setup.sh pkgdown
	Rscript -e 'options(pkgdown.internet = FALSE)' \
	  -e 'pkgdown::build_site(install = FALSE, new_process = FALSE, preview = FALSE)'

bench: install
	bench/setup.sh
	Rscript bench/speed.R $(DATA)

bench-accuracy: install
	bench/setup.sh
	Rscript bench/accuracy.R $(DATA)

bench-heads: install
	bench/setup.sh
	Rscript bench/heads.R $(DATA)

clean:
	rm -rf "$(BUILD)" src/rust/target src/*.o src/*.so src/*.dll
	./cleanup
