"""Files that ship with phonetrack: the demo corpus, ontologies and extra pronunciations."""
