"""SAGCN (Liu and others, doi:10.1145/3704999), and LightGCN as its case of one graph."""
