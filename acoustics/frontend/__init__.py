"""From samples to stored features: time scaling, filterbanks and their HDF5 store."""
