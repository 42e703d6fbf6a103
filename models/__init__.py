"""Arrays to arrays: the learners and the gate."""
