"""What each predictor contributes to a risk: SHAP values and what is read from them."""
