"""The pipelined worker: one coordinator thread for the database, and pools of threads for the rest."""
