test_that("workers of a cluster take one thread each, and their parent every core", {
  skip_on_os("windows")
  found <- in_new_process(function() {
    threads <- function(...) getFromNamespace("default_threads", "survnet")()
    environment(threads) <- globalenv()
    options(mc.cores = 2)
    cluster <- parallel::makePSOCKcluster(1)
    on.exit(parallel::stopCluster(cluster))
    parallel::clusterCall(cluster, eval, call(".libPaths", .libPaths()))
    list(
      parent = threads(), cores = unname(parallelly::availableCores()),
      workers = unlist(c(parallel::mclapply(1:2, threads), parallel::clusterCall(cluster, threads)))
    )
  })
  expect_equal(found$parent, found$cores)
  expect_equal(found$workers, c(1, 1, 1))
})
