"""Where acoustics and tracking meet: recipes, their stages, the report and the command line."""
