library(testthat)
library(survnet)

test_check("survnet")
