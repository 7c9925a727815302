# The real HAProxy and Slurm, started on loopback in a scratch folder.

.PHONY: test-cluster cluster-packages
cluster-packages: test-packages
	@mk/install-packages haproxy munge slurmctld slurmd slurm-client

test-cluster: $(BUILD)/mandeld | cluster-packages
	$(PYTEST) tests/cluster
