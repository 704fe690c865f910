"""`spidersvc worker`: a Dask worker that runs parts, each in a process of its own."""
