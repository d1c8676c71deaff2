---- MODULE MC_peek_change ----
EXTENDS PeekModel
====
