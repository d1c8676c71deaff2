---- MODULE MC_19_cured ----
EXTENDS Bugs
====
