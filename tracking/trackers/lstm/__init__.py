"""The LSTM value filters of Casanueva et al. (2016): their inputs, network and training."""
