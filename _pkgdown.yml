destination: .build/site

template:
  bootstrap: 5

reference:
  - title: Fit and predict
    contents:
      - survnet
      - mlp_fit
      - net_control
      - starts_with("predict.")
      - net_fit-methods
      - survnet-data
      - survnet-recipe
      - cox_loglik
      - survnet-package
  - title: Validate, tune and explain
    contents:
      - net_score
      - net_cv
      - net_tune
      - net_bootstrap
      - net_importance
      - net_effects
      - starts_with("plot")
  - title: With other packages
    contents:
      - survnet-neuralnet
      - as_neuralnet
      - survnet-parsnip
      - tidy.net_fit
      - survnet-mlr3
      - survnet-riskregression
      - survnet-dalex
  - title: A Cox network, step by step
    contents:
      - coxloss
      - weightinit
      - survnetfit
