"""The autoencoder that gives a pronunciation a code of fixed length."""
