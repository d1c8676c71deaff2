---- MODULE MC_B1_18_before_submission ----
EXTENDS Bugs
====
