"""Runs `build` and `test` on the workers of a Dask cluster. See docs/clusters.md.

`building` and `testing` cut the work into shards, and `dispatch` gives each to a worker that
`crew` has admitted. There the task in `agent` starts `child`, which does what a local run does.
Only `opening`, `connection` and `agent` know Dask.
"""
