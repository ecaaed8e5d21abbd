"""One person's system: made from their recordings, and then listening to them."""
