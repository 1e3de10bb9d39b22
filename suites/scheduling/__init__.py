"""Whether the autoscaler predicts the scheduler. The real one is the judge: it must bind the pods."""
