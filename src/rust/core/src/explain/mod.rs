//! What each variable adds to a model's outputs.
