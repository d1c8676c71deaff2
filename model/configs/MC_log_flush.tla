---- MODULE MC_log_flush ----
EXTENDS LogFlushModel
====
