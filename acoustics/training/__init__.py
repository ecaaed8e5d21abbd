"""Making and adapting recognisers, with torch."""
