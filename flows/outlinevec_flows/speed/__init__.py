"""What `outlinevec bench` measures, each beside a baseline in the same run."""
