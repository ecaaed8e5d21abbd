"""The stages of a recipe. `plan` puts them in order."""
