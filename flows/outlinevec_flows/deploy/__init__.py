"""The background services, deployments, work pools and Dask."""
