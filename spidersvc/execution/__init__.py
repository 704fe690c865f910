"""Running a job in a process of its own, for the service and for a cluster's workers."""
