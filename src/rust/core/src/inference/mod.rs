//! The information and score residuals of a linear model, for standard errors.
