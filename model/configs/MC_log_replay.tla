---- MODULE MC_log_replay ----
EXTENDS ReplayModel
====
