"""How k-means and DBA reach their data: one block in memory, many streamed, or many on Dask."""
