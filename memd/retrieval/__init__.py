"""The one pipeline that finds and orders entries.

`matching` turns a query into tantivy's queries, and `candidates` gathers the best entries by
keyword and by meaning, each with named signals. `ranking` folds versions and fixes one order to
cut pages from. `search`, `recall` and `similarity` are policies: each weighs the signals and
decides what is good enough.
"""
