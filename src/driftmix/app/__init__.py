"""Reading users' files, the reports and the commands. No model imports this."""
