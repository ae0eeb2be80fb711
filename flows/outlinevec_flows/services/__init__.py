"""The background services, deployments, work pools, Dask, and the alarms that they raise."""
