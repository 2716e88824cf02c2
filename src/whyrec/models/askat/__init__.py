"""ASKAT (Cui and others, doi:10.3390/electronics13010216), and KGAT as its case of no sentiment."""
