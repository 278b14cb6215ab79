"""Recording a run, and holding it to the attributes that the module states."""
