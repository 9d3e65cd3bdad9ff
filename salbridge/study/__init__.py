"""Study plans, their conduct, and the operator's console."""
