"""The bedside calculator: a static page, and an app for any saved model."""
