"""The studio: a page in the browser, over a folder that holds an ordinary ontology, corpus and system."""
