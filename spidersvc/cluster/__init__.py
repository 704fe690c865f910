"""Running a service's jobs on a Dask cluster.

`parts` cuts a job's journal into smaller ones and puts them together again, without Dask. `worker`
runs them. The modules here are the service's side.
"""
