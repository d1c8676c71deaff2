---- MODULE MC_18_cured ----
EXTENDS Bugs
====
