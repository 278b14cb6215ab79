"""Recording a solve, and saying from the record why a fact holds or was lost."""
