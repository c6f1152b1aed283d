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
      - update.net_fit
      - net_strip
      - survnet-data
      - survnet-recipe
      - cox_loglik
      - survnet-package
  - title: Effects, intervals and tests
    contents:
      - linear
      - vcov.net_fit
      - anova.net_fit
      - survfit.survnet
      - concordance.net_fit
      - cox.zph
  - title: Validate, tune and explain
    contents:
      - net_score
      - net_cv
      - net_tune
      - net_bootstrap
      - net_importance
      - net_effects
      - net_shap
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
      - survnet-marginaleffects
  - title: A Cox network, step by step
    contents:
      - coxloss
      - weightinit
      - survnetfit
