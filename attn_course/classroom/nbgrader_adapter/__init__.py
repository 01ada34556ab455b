"""The one place that uses nbgrader's internals: its converters and its gradebook."""
