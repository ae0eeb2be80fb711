"""DVC: fingerprints of the code, snapshots of the data, and lineage."""
