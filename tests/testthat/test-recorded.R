test_that("seeded fits give the predictions on record", {
  expected <- readRDS(test_path("fixtures", "recorded.rds"))
  found <- recorded_fits()
  expect_identical(names(found), names(expected))
  for (name in names(found)) {
    within <- if (endsWith(name, "classes")) 1e-4 else 1e-7
    expect_close(found[[name]], expected[[name]], within, label = name)
  }
})
