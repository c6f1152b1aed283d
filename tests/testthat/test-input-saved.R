saved_inputs <- readRDS(test_path("fixtures", "inputs-of-format-1.rds"))

test_that("fits of format 1 read new data as they did", {
  for (name in names(saved_inputs)) {
    case <- saved_inputs[[name]]
    found <- do.call(predict, c(list(case$fit), case$arguments))
    expect_equal(found, case$expected, tolerance = 1e-5, label = name)
  }
})

test_that("a migrated blueprint knows the term of each column", {
  for (case in saved_inputs) {
    blueprint <- migrate_blueprint_1(case$fit$blueprint)
    expect_length(blueprint$assign, length(blueprint$columns))
    first_input <- sub(":.*", "", blueprint$term_labels[blueprint$assign])
    expect_true(all(startsWith(readable(blueprint$columns), first_input)))
    expect_identical(blueprint$linear, integer())
    labels <- readable(labels(blueprint_terms(blueprint)))
    expect_length(grep("^strata", labels, invert = TRUE), length(blueprint$term_labels))
  }
})
